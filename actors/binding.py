"""Which task an event belongs to, what it means for that task, and which guards it is under."""

import math
import sqlite3
import time
from collections.abc import Iterable

from ..protocol.errors import HardwonError
from ..protocol.events import Ended, Event, Interrupted, Place, Prompted, Ran, Started
from ..protocol.memory import Memory
from ..protocol.messages import Routed
from ..storage import guard, journal, switches, tasks
from ..storage.journal import Bearing
from .prompts.typed import is_bare_continue

NO_TASK = "", 0


def guarded_places(
    db: sqlite3.Connection, place: Place, cwd: str, conversation: str
) -> list[Place]:
    """One for each project whose guard a conversation is under. No `cd` leaves one behind."""
    if not switches.projects_with(db, "guard"):
        return []
    first = journal.first_of(db, conversation)
    folders = [f"{cwd}/", *([f"{first.cwd}/"] if first else [])]
    around = (
        p for p in guard.marked(db, "") if any(f.startswith(f"{p.checkout}/") for f in folders)
    )
    places: dict[int, Place] = {}
    for each in (
        *guard.marked(db, conversation),
        *([first.place] if first else []),
        place,
        *around,
    ):
        if switches.read(db, "guard", each.project) != "off":
            places.setdefault(each.project, each)
    return list(places.values())


def task_in(
    db: sqlite3.Connection,
    places: Iterable[Place],
    conversation: str,
    at: float = math.inf,
    now: float = math.inf,
) -> tuple[str, int]:
    """(id, revision) in the first of these places that has an open one."""
    found = (tasks.latest(db, place.checkout, conversation, at, now) for place in places)
    return next(((task.id, task.revision) for task in found if task and task.is_open), NO_TASK)


def task_of(db: sqlite3.Connection, event: Event, call: str) -> tuple[str, int]:
    """By when it happened and not when it came, so that a late event keeps its own."""
    if not tasks.any_near(db, event):
        return NO_TASK
    conversation = event.conversation
    if begun_under := guard.task_of_call(db, conversation, call):
        return begun_under
    if event.agent and (dispatch := journal.dispatch_of(db, conversation, event.agent)):
        return dispatch.task, dispatch.task_revision
    first = journal.first_of(db, conversation) or event
    guarded = guarded_places(db, event.place, event.cwd, conversation)
    now = time.time()
    task = task_in(db, [*guarded, first.place, event.place], conversation, event.at, now)
    # Some hosts tell of an interrupt only later. It must not undo the resume that answered it.
    is_an_interrupt = isinstance(event.activity, Interrupted)
    is_answered = is_an_interrupt and tasks.was_resumed_between(db, task[0], event.at, now)
    return NO_TASK if is_answered else task


def owners(db: sqlite3.Connection, asker: Routed) -> list[str]:
    """Its open task and its conversation, as far as it has them. A person has any task here."""
    conversation = asker.conversation or (None if asker.by == "person" else "")
    task = tasks.latest(db, asker.place.checkout, conversation)
    return list(filter(None, [task.id if task and task.is_open else "", asker.conversation]))


def may_read(db: sqlite3.Connection, asker: Routed, memory: Memory) -> bool:
    """A draft is private to its task."""
    owner = memory.body.owner
    return not owner or asker.by == "person" or owner in owners(db, asker)


def check_may_read(db: sqlite3.Connection, asker: Routed, memory: Memory) -> None:
    if not may_read(db, asker, memory):
        raise HardwonError(f"{memory.id} is a draft that is private to its task.")


def bearing_of(event: Event) -> Bearing | None:
    match event.activity if event.task else None:
        case (
            Interrupted()
            | Ran(cut_short="interrupted")
            | Started(source="clear")
            | Ended(cleared=True)
        ):
            return "pause"
        case Prompted(text=text) if not event.agent and not is_bare_continue(text):
            return "message"
        case _:
            return None
