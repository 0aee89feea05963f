"""Which conversations met which fault with which command, and which commands ever passed."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from ..protocol.events import Event, Fault
from .statements import Statement

_STANDING = "event NOT IN (SELECT seq FROM events WHERE conflicted)"


class Tally(NamedTuple):
    fault: str
    line: str
    command: str
    conversations: int


def note(event: Event, fault: Fault, command: str) -> Statement:
    return Statement(
        "INSERT INTO sightings VALUES (?, ?, ?, ?, ?, ?, 1) ON CONFLICT DO UPDATE SET unfixed = 1",
        [(event.place.project, fault.key, event.conversation, event.seq, command, fault.line)],
    )


def mark_ended(project: int, fault: Fault, conversation: str | None = None) -> Statement:
    """For one conversation, or for all."""
    return Statement(
        "UPDATE sightings SET unfixed = 0 WHERE project = ?1 AND fault = ?2 AND unfixed"
        " AND (?3 IS NULL OR conversation = ?3)",
        [(project, fault.key, conversation)],
    )


def note_passes(project: int, commands: Iterable[str]) -> Statement:
    insert = "INSERT OR IGNORE INTO passes VALUES (?, ?)"
    return Statement(insert, [(project, command) for command in commands])


def count_unfixed_elsewhere(db: sqlite3.Connection, event: Event, fault: Fault) -> int:
    return db.execute(
        "SELECT count(*) FROM sightings WHERE project = ? AND fault = ? AND conversation != ?"
        f" AND unfixed AND {_STANDING}",
        (event.place.project, fault.key, event.conversation),
    ).fetchone()[0]


# A sighting does not count once its event is contradicted. Few are.
_NEVER_PASSING = """
SELECT fault, command, met - (
    SELECT count(*) FROM events INDEXED BY events_in_conflict CROSS JOIN sightings AS s
    ON (s.project, s.fault, s.conversation) = (?1, worst.fault, events.conversation)
    WHERE conflicted AND event = seq AND command = worst.command
) AS standing
FROM (SELECT * FROM never_passed WHERE home = ?1 AND met > 1 ORDER BY met DESC LIMIT 50) AS worst
WHERE (
    SELECT max(instr(body, '"replacement":')) FROM (
        SELECT number, revision FROM memories INDEXED BY memories_by_fault
        WHERE project = ?1 AND fault = worst.fault ORDER BY number DESC LIMIT 20
    ) AS m JOIN revisions AS r ON (memory, r.revision) = (number, m.revision)
) AND standing > 1 ORDER BY standing DESC, command
"""


def never_passing(db: sqlite3.Connection, project: int) -> list[tuple[str, str, int]]:
    """(fault, command, conversations), the worst first, where a fix may name another command."""
    return db.execute(_NEVER_PASSING, (project,)).fetchall()


def repeated(db: sqlite3.Connection, project: int, limit: int) -> list[Tally]:
    rows = db.execute(
        "SELECT fault, line, command, count(*) AS met, max(event) FROM sightings WHERE project = ?"
        f" AND {_STANDING} GROUP BY fault HAVING met > 1 ORDER BY met DESC LIMIT ?",
        (project, limit),
    )
    return [Tally(*row[:4]) for row in rows]
