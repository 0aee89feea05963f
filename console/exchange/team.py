"""One sync with the hub: take in what is new there, and send what is due here, until both rest."""

import math
from functools import partial

from ...bridges.hub import log
from ...bridges.hub.connecting import Connection, connect
from ...protocol.errors import HardwonError
from ...protocol.exchange import Arrival, Booking, Change, Rewind, Synced, Take, Taken, Target
from ...storage import erasure, outbox, targets
from .. import withdrawals
from ..bulk import in_the_background, slices
from .arrivals import arrival_of
from .departures import change_for
from .session import Session

_MOST_ROUNDS = 20  # Each that does not end it has lost a race. The next sync goes on.


def joined(session: Session) -> Target:
    if (target := session.target("team")) and target.is_on:
        return target
    raise HardwonError("This project is in no team. Run `hardwon team join`.")


def sync(session: Session) -> Synced:
    synced = Synced()
    try:
        with session.syncing("team"):
            target = joined(session)
            with connect(target.address) as hub:
                for _ in range(_MOST_ROUNDS):
                    _pull(session, hub, target.identity, synced)
                    if not _push(session, hub, target.identity, synced):
                        break
    finally:
        if synced.changed and erasure.unfinished(session.db):
            session.client.stop(wait_s=math.inf)  # The supervisor erases as it leaves.
    return synced


def _pull(session: Session, hub: Connection, project: str, synced: Synced) -> None:
    """The curator stores some slices while the next are made ready."""
    cursor = targets.cursor(session.db, session.project)
    with in_the_background() as later:
        while True:
            page = log.pull(hub, project, cursor)
            synced.may_write = page.may_write
            if not page.knows_the_cursor:
                later(partial(session.ask, Rewind(), object))
                cursor, synced.hub_was_reset = 0, True
                continue
            for entries in slices(page.entries, lambda entry: len(entry.content or "")):
                arrivals = [arrival_of(entry, session.redactor) for entry in entries]
                later(partial(_store, session, cursor, arrivals, synced))
                cursor = arrivals[-1].position
            if not page.has_more:
                return


def _store(session: Session, cursor: int, arrivals: list[Arrival], synced: Synced) -> None:
    """The curator stops at each decision, so where there are many it is offered few."""
    at_once = len(arrivals)
    while arrivals:
        taken = session.ask(Take(after=cursor, arrivals=arrivals[:at_once]), Taken)
        rest = [each for each in arrivals if each.position > taken.cursor]
        if len(rest) == len(arrivals):
            raise HardwonError("The project was changed during the sync. Sync again.")
        withdrawals.note_states(session.client.home, taken.changed)
        synced.new += taken.new
        synced.changed += len(taken.changed)
        synced.conflicts += taken.conflicts
        synced.held += taken.held
        synced.refused += taken.refused
        at_once, arrivals, cursor = 2 * (len(arrivals) - len(rest)), rest, taken.cursor


def _push(session: Session, hub: Connection, project: str, synced: Synced) -> bool:
    """Returns whether anything was offered. It leaves the outbox once it is read back."""
    has_offered = False
    for page in session.pages("team"):
        changes, bookings = departures(session, page)
        session.book("team", [b for b in bookings if synced.may_write or b.step != "attempt"])
        if changes and synced.may_write:
            synced.sent += len(log.push(hub, project, changes))
            has_offered = True
    return has_offered


def departures(session: Session, page: list[outbox.Due]) -> tuple[list[Change], list[Booking]]:
    changes: list[Change] = []
    bookings: list[Booking] = []
    for due in page:
        id_, entry = due.memory.id, due.entry
        try:
            change = change_for(session, due.memory, due.copy, entry)
        except HardwonError as error:
            bookings.append(Booking(id=id_, entry=entry, step="failed", trouble=str(error)))
            continue
        changes += [change] if change else []
        step = "attempt" if change else "settled"
        bookings.append(Booking(id=id_, entry=entry, step=step, copy=due.copy))
    return changes, bookings
