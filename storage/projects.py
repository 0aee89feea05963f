"""Projects, and the folder in which each conversation began."""

import sqlite3

from .database import Statement


def find(db: sqlite3.Connection, root: str) -> int | None:
    row = db.execute("SELECT id FROM projects WHERE root = ?", (root,)).fetchone()
    return row[0] if row else None


def add(root: str) -> Statement:
    """Returns (id,), also where the project was there already."""
    return Statement(
        "INSERT INTO projects (root) VALUES (?) ON CONFLICT DO UPDATE SET root = root RETURNING id",
        [(root,)],
    )


def beginning(db: sqlite3.Connection, conversation: str) -> tuple[str, str] | None:
    """(root, checkout) of a conversation's first event."""
    select = "SELECT root, checkout FROM conversations WHERE id = ?"
    return db.execute(select, (conversation,)).fetchone()


def begin(conversation: str, root: str, checkout: str) -> Statement:
    insert = "INSERT OR IGNORE INTO conversations VALUES (?, ?, ?)"
    return Statement(insert, [(conversation, root, checkout)])
