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


def never_passing(db: sqlite3.Connection, project: int) -> list[Tally]:
    """Commands that failed alike in several conversations and never passed, the worst first."""
    # Only a fault with a recovery can have a replacement, and there are few of those.
    rows = db.execute(
        "SELECT fault, line, command, count(*) AS met FROM sightings WHERE project = ?1"
        " AND fault IN (SELECT fault FROM memories WHERE project = ?1 AND state = 'active'"
        f" AND tier IN ('recovery', 'knowledge') AND kind = 'fix' AND hold IS NULL) AND {_STANDING}"
        " AND NOT EXISTS (SELECT 1 FROM passes WHERE project = ?1 AND command = sightings.command)"
        " GROUP BY fault, command HAVING met > 1 ORDER BY met DESC, command LIMIT 20",
        (project,),
    )
    return [Tally(*row) for row in rows]


def repeated(db: sqlite3.Connection, project: int, limit: int) -> list[Tally]:
    rows = db.execute(
        "SELECT fault, line, command, count(*) AS met, max(event) FROM sightings WHERE project = ?"
        f" AND {_STANDING} GROUP BY fault HAVING met > 1 ORDER BY met DESC LIMIT ?",
        (project, limit),
    )
    return [Tally(*row[:4]) for row in rows]
