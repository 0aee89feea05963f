"""The encoder's vectors. They are derived, and kept apart for each model."""

import sqlite3
from collections.abc import Iterable

from .database import Statement


def after(
    db: sqlite3.Connection, model: str, project: int, number: int
) -> list[tuple[int, bool, bytes]]:
    """(number, whether a prompt may bring it, vector), in the order of their numbers."""
    return db.execute(
        "SELECT memory, is_note, vector FROM vectors WHERE model = ? AND project = ? AND memory > ?"
        " ORDER BY memory",
        (model, project, number),
    ).fetchall()


def lacking(db: sqlite3.Connection, model: str, project: int, limit: int) -> list[tuple[int]]:
    return db.execute(
        "SELECT number FROM memories WHERE +project = ?2 AND number > coalesce("
        "(SELECT max(memory) FROM vectors WHERE model = ?1 AND project = ?2), 0)"
        " ORDER BY number LIMIT ?3",
        (model, project, limit),
    ).fetchall()


def add(model: str, project: int, rows: Iterable[tuple[int, bool, bytes]]) -> Statement:
    insert = "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?, ?)"
    return Statement(insert, [(model, project, *row) for row in rows])
