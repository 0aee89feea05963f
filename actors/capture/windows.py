"""The work that led up to an event. Each event is in many windows, and is read once for all."""

import math
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...protocol.events import Edited, Event, Ran
from ...storage import journal
from ..actions import Deed, deed_of

WINDOW = 120  # Events.
_MOST_REMEMBERED = 3 * WINDOW


@dataclass
class Windows:
    # Only a cache: a command or an edit is never changed in the journal while capture runs.
    _deeds: dict[int, Deed] = field(default_factory=dict[int, Deed])

    def of(self, db: sqlite3.Connection, events: Sequence[Event]) -> Iterator[list[Deed]]:
        """For each of a run of the journal, in the order in which it ran. Empty if none failed."""
        # The window of each conversation's newest event, from which that of its next one follows.
        newest: dict[str, tuple[float, list[tuple[int, bool]]]] = {}
        at_hand = {event.seq: event for event in events}
        for event in events:
            if not isinstance(event.activity, Ran | Edited):
                yield []
                continue
            at, around = newest.pop(event.conversation, (math.inf, []))
            if at <= event.at:
                around = [*around[1 - WINDOW :], (event.seq, event.outcome == "failure")]
            else:
                rows = journal.work_around(db, event, WINDOW)
                around = [(seq, outcome == "failure") for seq, outcome in rows]
            is_newest = bool(around) and around[-1][0] == event.seq
            if is_newest:
                newest[event.conversation] = event.at, around
            # An edit ends no episode, unless it came late.
            is_idle = is_newest and isinstance(event.activity, Edited)
            if is_idle or not any(failed for _, failed in around[:-1]):
                yield []
            else:
                deeds = self._read(db, [seq for seq, _ in around], at_hand)
                yield [deed for deed in deeds if deed.event.place == event.place]

    def _read(
        self, db: sqlite3.Connection, seqs: list[int], at_hand: dict[int, Event]
    ) -> list[Deed]:
        deeds = self._deeds
        if len(deeds) > _MOST_REMEMBERED:
            deeds = self._deeds = {seq: deeds[seq] for seq in seqs if seq in deeds}
        new = [seq for seq in seqs if seq not in deeds]
        deeds.update((seq, deed_of(at_hand[seq])) for seq in new if seq in at_hand)
        if unread := [seq for seq in new if seq not in at_hand]:
            deeds.update((event.seq, deed_of(event)) for event in journal.read(db, unread))
        return [deeds[seq] for seq in seqs if seq in deeds]
