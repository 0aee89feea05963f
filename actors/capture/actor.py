"""Capture follows the journal, and hands what it learns to the curator. It holds no state."""

import sqlite3
from dataclasses import dataclass

from ...protocol.events import Edited, Event, Fault, Ran
from ...protocol.messages import Wake
from ...storage import findings, journal, unfixed
from ...storage.database import Database, Statement
from ..runtime.consumer import Consumer, wake_decoder
from ..runtime.feed import Feed
from ..runtime.inbox import Inbox
from ..runtime.reference import Reference
from ..shell.parts import parts_of
from .lessons import Lessons, lessons_of

_WINDOW = 120  # Commands and edits.


@dataclass
class Capture:
    db: Database
    curator: Reference
    feed: Feed
    _found: bool = True  # At a start too: a crash may have come between a commit and its wake.

    async def run(self, inbox: Inbox) -> None:
        consumer = Consumer(
            inbox, self.db, self.feed, journal.after, self._effects, self._wake_curator
        )
        self._wake_curator()
        await consumer.serve(wake_decoder, consumer.on_wake)

    def _wake_curator(self) -> None:
        if self._found:
            self.curator.tell(Wake())
        self._found = False

    def _effects(self, db: sqlite3.Connection, seq: int) -> list[Statement]:
        effects: list[Statement] = []
        for event in journal.read(db, [seq]):
            if event.fault and _wants_a_fix(event, event.fault):
                effects.append(unfixed.note(event, event.fault.key))
            lessons = _learn(db, event)
            effects += [unfixed.clear(event.place.project, fault.key) for fault in lessons.ended]
            effects += [unfixed.withdraw(event, fault.key) for fault in lessons.left_behind]
            effects.append(findings.append(lessons.findings))
            self._found |= bool(lessons.findings)
        return effects


def _wants_a_fix(event: Event, fault: Fault) -> bool:
    """Would it tell an agent anything to hear that nobody has fixed this?"""
    parts = parts_of(event.activity.command) if isinstance(event.activity, Ran) else ()
    only_looks = all(part.call.purpose == "look" for part in parts)
    return fault.kind == "missing" or not (only_looks or fault.vague or fault.kind == "refused")


def _learn(db: sqlite3.Connection, event: Event) -> Lessons:
    if not isinstance(event.activity, Ran | Edited):
        return Lessons()
    around = journal.work_around(db, event, _WINDOW)
    if not any(outcome == "failure" for _, outcome in around[:-1]):
        return Lessons()
    work = journal.read(db, [seq for seq, _ in around])
    work = [each for each in work if each.place == event.place]
    # An event that came late, through the spool, changes what those after it teach.
    since = next((at for at, each in enumerate(work) if each.seq == event.seq), len(work))
    return lessons_of(work, since)
