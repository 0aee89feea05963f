"""Note failures and their passes, from which the effects are counted."""

import sqlite3
from dataclasses import dataclass, field

from ...protocol.events import Event, Fault
from ...storage import failures
from ...storage.failures import Reader
from ...storage.statements import Statement, gathered
from ..actions import Deed
from .lessons import Lessons, lessons_from


@dataclass
class Stretches:
    """Of one batch of events. Most batches have no failure and no pass, and write nothing."""

    _failures: list[Statement] = field(default_factory=list[Statement])
    _passes: list[Statement] = field(default_factory=list[Statement])
    # Each with the time from which it has changed.
    _faults: dict[tuple[Reader, str], float] = field(
        default_factory=dict[tuple[Reader, str], float]
    )
    _readers: dict[Reader, float] = field(default_factory=dict[Reader, float])

    def note(self, event: Event, work: list[Deed], lessons: Lessons) -> None:
        # A transcript holds other calls than hooks report, from a time when no card could come.
        if event.batch or event.activity.kind not in failures.TOOL_CALLS:
            return
        reader = event.conversation, event.agent
        self._readers[reader] = min(event.at, self._readers.get(reader, event.at))
        if fault := event.fault:
            self._failures += failures.note(event, fault)
            self._touch(reader, fault, event.at)
        own = [deed for deed in work if deed.event.agent == event.agent and not deed.event.batch]
        for fault, passed in (
            lessons if len(own) == len(work) else lessons_from(event, own)
        ).passes:
            self._passes.append(failures.note_pass(passed, fault, work[0].event.at))
            self._touch(reader, fault, work[0].event.at)

    def _touch(self, reader: Reader, fault: Fault, since: float) -> None:
        self._faults[reader, fault.key] = min(since, self._faults.get((reader, fault.key), since))

    def statements(self, db: sqlite3.Connection) -> list[Statement]:
        touched = {reader for reader, _ in self._faults}
        # A call that came late may lie in a stretch that has been counted.
        to_count = [
            (reader, since)
            for reader, since in self._readers.items()
            if reader in touched or failures.has_passed_since(db, reader, since)
        ]
        return [
            *gathered(self._failures + self._passes),
            *failures.regroup(self._faults.items()),
            failures.count_calls(to_count),
        ]
