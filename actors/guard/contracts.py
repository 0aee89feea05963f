"""A task after an update. This is a pure function."""

from collections.abc import Callable
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from ...protocol.errors import HardwonError
from ...protocol.messages import ToGuard
from ...protocol.paths import in_checkout, join
from ...protocol.tasks import Contract, Task, UpdateTask
from ...protocol.text import digest

_LONGEST_CONTRACT = 1_500  # Characters, so that its card always fits.


class Start(NamedTuple):
    """From when a task is active, if the update begins or resumes it."""

    since: float
    after_event: int


def contract_of(task: Task) -> Contract:
    return Contract(**{name: getattr(task, name) for name in Contract.__struct_fields__})


def updated(
    task: Task | None,
    update: UpdateTask,
    caller: ToGuard,
    redact: Callable[..., list[str]],
    start: Start,
) -> Task:
    """Returns `task` itself if it is so already, which makes an update safe to repeat."""
    begins = "goal" in update.contract and not update.id
    # A person's goal is for the checkout, and is no edit of what some agent has declared.
    is_ours = task and task.is_open and (caller.conversation or not task.conversation)
    if begins and (update.new or not is_ours):
        return _begun(task, update, caller, redact, start)
    if not task:
        raise HardwonError(
            "There is no task here. Declare one with a goal: `hardwon task set GOAL`."
        )
    contract = _contract(asdict(contract_of(task)) | update.contract, task.checkout, redact)
    status = update.status or task.status
    is_revised = contract != contract_of(task)
    # Some hosts tell of an interrupt only later, so a person may resume what still looks active.
    resumes = status == "active" and (
        task.status != status or (update.status and caller.by == "person")
    )
    if not (is_revised or resumes) and status == task.status:
        return task
    if not task.is_open:
        raise HardwonError(f"{task.id} is {task.status}, and stays so. Declare a new task.")
    # An agent must have seen what it changes. A person may just say what is to be.
    if update.version != task.version and (update.version or caller.by != "person"):
        raise HardwonError(
            f"{task.id} is at version {task.version}, and nothing was changed. "
            "Read it, and give that version."
        )
    new = replace(task, **asdict(contract), status=status, version=task.version + 1)
    if is_revised:
        new = replace(new, revision=task.revision + 1, by=caller.by)
    if resumes:  # It goes on with whoever resumed it.
        owner = task.conversation and caller.conversation
        new = replace(
            new, active_since=start.since, active_after=start.after_event, conversation=owner
        )
    return new


def _begun(
    last: Task | None,
    update: UpdateTask,
    caller: ToGuard,
    redact: Callable[..., list[str]],
    start: Start,
) -> Task:
    checkout = caller.place.checkout
    contract = _contract(update.contract, checkout, redact)
    if last and last.status == "active":
        if contract_of(last) == contract and last.conversation == caller.conversation:
            return last
        if caller.by != "person":
            raise HardwonError(f"{last.id} is still active. Deliver, pause or cancel it first.")
    return Task(
        **asdict(contract),
        id=f"t_{digest(checkout, caller.conversation, str(start.since))[:12]}",
        status=update.status or "active",
        revision=1,
        version=1,
        by=caller.by,
        checkout=checkout,
        conversation=caller.conversation,
        active_since=start.since,
        active_after=start.after_event,
    )


def _contract(
    fields: dict[str, object], checkout: str, redact: Callable[..., list[str]]
) -> Contract:
    try:
        contract = msgspec.convert(fields, Contract)
    except msgspec.ValidationError as error:
        raise HardwonError(f"That is no task: {error}.") from None
    texts = (contract.goal, *contract.stop, *contract.paths, *contract.tools)
    if sum(len(text) + 2 for text in texts) > _LONGEST_CONTRACT:
        raise HardwonError(f"The task is longer than {_LONGEST_CONTRACT:,} characters. Shorten it.")
    if not contract.goal.strip() or any("\0" in path or not path for path in contract.paths):
        raise HardwonError("A task needs a goal, and each of its paths a name.")
    goal, *stop = redact(contract.goal.strip(), *contract.stop)
    paths = (in_checkout(join(checkout, path), checkout) for path in contract.paths)
    return replace(contract, goal=goal, stop=tuple(stop), paths=tuple(dict.fromkeys(paths)))
