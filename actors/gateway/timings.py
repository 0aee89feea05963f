"""How long hooks take. It is saved with the daily figures, now and then, and never by a timer."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import trio

from ...storage import tallies
from ...storage.database import Database

_EVERY_S = 60  # A kill loses the timings of so long. The rest is counted from the journal.


@dataclass
class Timings:
    db: Database
    now: Callable[[], float]
    _unsaved: Counter[tallies.Timing] = field(default_factory=Counter[tallies.Timing])
    _saved_at: float = field(default_factory=time.monotonic)

    def note(self, project: int, stamped_at: float) -> None:
        now = self.now()
        ms = max(round((now - stamped_at) * 1000), 0)
        rounded = round(ms, 2 - len(str(ms)))  # Two digits, so that a day has few rows.
        self._unsaved[tallies.Timing(project, tallies.day_of(now), rounded)] += 1

    async def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > _EVERY_S:
            await self.save()

    async def save(self) -> None:
        timings, self._saved_at = self._unsaved.copy(), time.monotonic()
        self._unsaved.clear()
        # On a full disk the figures lag, which is no reason to fail a request or an exit.
        with trio.CancelScope(shield=True), suppress(sqlite3.OperationalError):
            await self.db.write(tallies.save(timings))
