"""Which action leads from which state to which. This is a pure function."""

from typing import NamedTuple, get_args

from msgspec.structs import replace

from ...protocol.errors import HardwonError
from ...protocol.governance import Action, Govern
from ...protocol.memory import UNREPEATABLE, Memory, State


class Step(NamedTuple):
    done: str
    sources: tuple[State, ...]
    target: State
    needs_reason: bool = False


_ANY: tuple[State, ...] = tuple(state for state in get_args(State) if state != "forgotten")
_OUT_OF_USE: tuple[State, ...] = ("revoked", "superseded", "expired", "deferred", "rejected")
_PROMOTED = ("skill", "candidate", "superseded")
_PUBLISHED = ("work", "knowledge", "skill")

STEPS: dict[Action, Step] = {
    "approve": Step("approved", ("active", "deferred"), "active"),
    "reject": Step("rejected", ("active", "deferred", "disputed"), "rejected"),
    "defer": Step("deferred", ("active",), "deferred"),
    "dispute": Step("disputed", ("active", "disputed"), "disputed", needs_reason=True),
    "dismiss": Step("dispute dismissed", ("disputed",), "active", needs_reason=True),
    "revise": Step("revised", ("active", "disputed", "deferred"), "active"),
    "revoke": Step("revoked", tuple(s for s in _ANY if s != "revoked"), "revoked", True),
    "restore": Step("restored", _OUT_OF_USE, "active", needs_reason=True),
    "supersede": Step("superseded", ("active", "disputed", "expired"), "superseded"),
    "expire": Step("expired", ("active",), "expired"),
    "forget": Step("forgotten", _ANY, "forgotten"),
}


def after(memory: Memory, request: Govern, now: float) -> Memory:
    """Raises HardwonError if the action does not fit the memory."""
    step, id_ = STEPS[request.action], memory.id
    if request.revision not in (None, memory.revision):
        raise HardwonError(
            f"{id_} is at revision {memory.revision}, not {request.revision}. "
            "Nothing was changed; read it again."
        )
    if memory.state not in step.sources:
        raise HardwonError(
            f"{id_} is {memory.state}, and `{request.action}` is for one that is "
            f"{' or '.join(step.sources)}. See `hardwon show {id_}`."
        )
    if step.needs_reason and not request.reason:
        raise HardwonError(f"Give a reason to {request.action} {id_}.")
    match request.action:
        case "approve" if memory.tier == "skill" and memory.hold:
            raise HardwonError(f"Read it, and install it, with `hardwon team install {id_}`.")
        case "approve" if (
            memory.state == "deferred" and memory.tier in _PUBLISHED and not memory.hold
        ):
            return replace(memory, state="active")  # A rollback took it out of use.
        case "approve" if memory.body.kind == "skill":
            raise HardwonError(f"A skill must pass its gate. See `hardwon skill show {id_}`.")
        case "revise" if memory.tier == "skill":
            raise HardwonError(
                "Each version of a skill must pass its gate. Draft the next: "
                f"`hardwon skill draft --name {memory.body.title} --file SKILL.md`."
            )
        case "restore" if (memory.body.kind, memory.tier, memory.state) == _PROMOTED:
            raise HardwonError(f"{id_} was promoted or replaced. See `hardwon skill show {id_}`.")
        case "approve":
            return _approved(memory)
        case "reject" | "defer" if not (memory.tier == "candidate" or memory.hold):
            raise HardwonError(f"{id_} waits for no review. To withdraw it, use `hardwon revoke`.")
        case "expire" if request.expires_at and request.expires_at > now:
            return replace(memory, expires_at=request.expires_at)
        case "restore":
            return replace(memory, state="active", expires_at=None)
        case _:
            return replace(memory, state=step.target)


def _approved(memory: Memory) -> Memory:
    if memory.tier not in ("candidate", "recovery") and not (memory.unverified or memory.hold):
        raise HardwonError(f"{memory.id} is {memory.tier}, and waits for no approval.")
    if memory.hold in UNREPEATABLE and not memory.body.conclusion:
        raise HardwonError(
            f"{memory.id} is made of {memory.hold}, which no agent can repeat. First write down "
            f"its lesson: `hardwon edit {memory.id} --revision {memory.revision} --text TEXT`."
        )
    return replace(memory, state="active", tier="knowledge", hold=None)
