"""Projects, each known by its top folder."""

import sqlite3

from .database import Statement


def find(db: sqlite3.Connection, root: str) -> int | None:
    row = db.execute("SELECT id FROM projects WHERE root = ?", (root,)).fetchone()
    return row[0] if row else None


def has_events(db: sqlite3.Connection, root: str) -> bool:
    select = "SELECT 1 FROM events WHERE project = (SELECT id FROM projects WHERE root = ?) LIMIT 1"
    return bool(db.execute(select, (root,)).fetchall())


def add(root: str) -> Statement:
    """Returns (id,), also where the project was there already."""
    return Statement(
        "INSERT INTO projects (root) VALUES (?) ON CONFLICT DO UPDATE SET root = root RETURNING id",
        [(root,)],
    )
