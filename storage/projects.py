"""Projects, each known by its top folder."""

import sqlite3

from .database import Statement


def find(db: sqlite3.Connection, root: str) -> int | None:
    row = db.execute("SELECT id FROM projects WHERE root = ?", (root,)).fetchone()
    return row[0] if row else None


def root_of(db: sqlite3.Connection, project: int) -> str:
    return db.execute("SELECT root FROM projects WHERE id = ?", (project,)).fetchone()[0]


def is_in_use(db: sqlite3.Connection, root: str, notes_count: bool) -> bool:
    """Has a conversation begun there or, if `notes_count`, has a note been stored for it?"""
    return db.execute(
        "SELECT count(*) FROM projects WHERE root = ? AND ("
        "EXISTS (SELECT 1 FROM events WHERE project = projects.id)"
        " OR ? AND EXISTS (SELECT 1 FROM memories WHERE project = projects.id))",
        (root, notes_count),
    ).fetchone()[0]


def add(root: str) -> Statement:
    """Returns (id,), also where the project was there already."""
    return Statement(
        "INSERT INTO projects (root) VALUES (?) ON CONFLICT DO UPDATE SET root = root RETURNING id",
        [(root,)],
    )
