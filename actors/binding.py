"""Which task an event belongs to, and what it means for that task."""

import sqlite3

from ..protocol.events import Ended, Event, Interrupted, Prompted, Ran, Started
from ..storage import guard, journal, tasks
from ..storage.journal import Bearing
from .prompts.typed import only_goes_on

NO_TASK = "", 0


def task_at(
    db: sqlite3.Connection, checkout: str, conversation: str, agent: str, at: float, call: str = ""
) -> tuple[str, int]:
    """(id, revision). By when it happened and not when it came, so a late event keeps its own."""
    if not tasks.any_declared(db):
        return NO_TASK
    if begun_under := guard.task_of_call(db, conversation, call):
        return begun_under
    if agent and (dispatch := journal.dispatch_of(db, conversation, agent)):
        return dispatch.task, dispatch.task_revision
    # A conversation that walks into another repository takes its task along.
    first = journal.first_of(db, conversation)
    task = tasks.latest(
        db, [checkout, *([first.place.checkout] if first else [])], conversation, at
    )
    return (task.id, task.revision) if task and task.is_open else NO_TASK


def bearing_of(event: Event) -> Bearing | None:
    match event.activity if event.task else None:
        case (
            Interrupted()
            | Ran(cut_short="interrupted")
            | Started(source="clear")
            | Ended(cleared=True)
        ):
            return "pause"
        case Prompted(text=text) if not event.agent and not (text and only_goes_on(text)):
            return "message"
        case _:
            return None
