"""Projects, each known by its top folder, or by several that were linked."""

import math
import sqlite3

from ..protocol.messages import Project
from .statements import Statement
from .tallies import count_events


def find(db: sqlite3.Connection, root: str) -> int | None:
    row = db.execute("SELECT project FROM roots WHERE root = ?", (root,)).fetchone()
    return row[0] if row else None


def roots_of(db: sqlite3.Connection, project: int) -> list[str]:
    select = "SELECT root FROM roots WHERE project = ? ORDER BY rowid"
    return [root for (root,) in db.execute(select, (project,))]


def is_in_use(db: sqlite3.Connection, root: str, notes_count: bool) -> bool:
    """Has a conversation begun there or, if `notes_count`, has a note been stored for it?"""
    return db.execute(
        "SELECT count(*) FROM roots WHERE root = ? AND ("
        "EXISTS (SELECT 1 FROM events WHERE project = roots.project)"
        " OR ? AND EXISTS (SELECT 1 FROM memories WHERE project = roots.project))",
        (root, notes_count),
    ).fetchone()[0]


def add(root: str) -> list[Statement]:
    """Returns (id,), also where the project was there already."""
    is_new = "WHERE NOT EXISTS (SELECT 1 FROM roots WHERE root = ?1)"
    return [
        Statement(f"INSERT INTO projects SELECT NULL {is_new}", [(root,)]),
        Statement(f"INSERT INTO roots SELECT ?1, last_insert_rowid() {is_new}", [(root,)]),
        Statement("SELECT project FROM roots WHERE root = ?", [(root,)]),
    ]


def drop_roots(roots: list[str]) -> Statement:
    return Statement("DELETE FROM roots WHERE root = ?", [(root,) for root in roots])


def listed(db: sqlite3.Connection) -> list[Project]:
    """But for those that hold nothing and have nothing switched on."""
    rows = db.execute(
        "SELECT * FROM (SELECT id, (SELECT count(*) FROM memories WHERE project = p.id"
        " AND state = 'active' AND tier != 'work') AS kept,"
        " EXISTS (SELECT 1 FROM switches WHERE project = p.id"
        " AND name = 'paused' AND value != 'off') AS is_off FROM projects AS p) AS listed"
        " WHERE is_off OR EXISTS (SELECT 1 FROM events WHERE project = listed.id)"
        " OR EXISTS (SELECT 1 FROM memories WHERE project = listed.id)"
    ).fetchall()
    return [
        Project(
            id=id_,
            roots=roots_of(db, id_),
            events=count_events(db, id_),
            memories=kept,
            is_off=bool(is_off),
        )
        for id_, kept, is_off in rows
    ]


def folder_of_memory(db: sqlite3.Connection, id_: str) -> str | None:
    """One in which it can be governed."""
    select = (
        "SELECT coalesce((SELECT root FROM roots WHERE project = m.project), '/')"
        " FROM memories AS m WHERE id = ?"
    )
    return next((root for (root,) in db.execute(select, (id_,))), None)


def began_at(db: sqlite3.Connection, project: int) -> float:
    return (
        db.execute(
            "SELECT min(at) FROM (SELECT at FROM events WHERE project = ?1 UNION ALL SELECT at FROM"
            " history JOIN memories ON memories.number = memory WHERE project = ?1)",
            (project,),
        ).fetchone()[0]
        or math.inf
    )
