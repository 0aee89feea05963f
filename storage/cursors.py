"""How far each consumer has read, and what it has given up on."""

import sqlite3
from typing import NamedTuple

from .statements import Statement


class Cursor(NamedTuple):
    position: int = 0
    attempts: int = 0  # Begun and not finished, at the entry after `position` on its own.
    suspect_until: int = 0  # The end of a batch that was begun and not finished.

    @property
    def is_suspect(self) -> bool:
        return self.position < self.suspect_until


def read(db: sqlite3.Connection, consumer: str) -> Cursor:
    select = "SELECT position, attempts, suspect_until FROM cursors WHERE consumer = ?"
    return Cursor(*db.execute(select, (consumer,)).fetchone() or ())


def save(consumer: str, cursor: Cursor) -> Statement:
    return Statement("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?)", [(consumer, *cursor)])


def take_back_attempt(consumer: str, before: Cursor) -> Statement:
    """Unless it has moved the cursor after all."""
    return Statement(
        "UPDATE cursors SET attempts = ?3, suspect_until = ?4"
        " WHERE consumer = ?1 AND position = ?2",
        [(consumer, *before)],
    )


def set_aside(consumer: str, seq: int) -> Statement:
    return Statement("INSERT OR IGNORE INTO set_aside VALUES (?, ?)", [(consumer, seq)])


def count_set_aside(db: sqlite3.Connection) -> int:
    return db.execute("SELECT count(*) FROM set_aside").fetchone()[0]


def count_pending(db: sqlite3.Connection, project: int | None) -> int:
    """In one project or in all. It is one query, so that nothing is missed between the queues."""
    waiting = (
        "(SELECT count(*) FROM {} WHERE (?1 IS NULL OR project = ?1) AND seq >"
        " coalesce((SELECT position FROM cursors WHERE consumer = '{}'), 0))"
    )
    total = waiting.format("events", "capture") + "+" + waiting.format("findings", "curator")
    return db.execute(f"SELECT {total}", (project,)).fetchone()[0]


def backlog(db: sqlite3.Connection) -> int:
    """No less than what is pending in all projects, at a cost that does not grow with it."""
    behind = (
        "max(0, coalesce((SELECT max(seq) FROM {}), 0)"
        " - coalesce((SELECT position FROM cursors WHERE consumer = '{}'), 0))"
    )
    total = behind.format("events", "capture") + "+" + behind.format("findings", "curator")
    return db.execute(f"SELECT {total}").fetchone()[0]
