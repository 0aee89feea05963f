"""Where each promoted skill is to stand as a file, and how that went."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from ..protocol import paths
from ..protocol.skill_filings import SkillFile
from ..protocol.skill_text import FILE
from .statements import Statement

_NOW = "(julianday('now') - 2440587.5) * 86400"
_PLACED = "SELECT path, memory, checkout, version, trouble FROM skill_files"
# A forgotten skill is due until its rows, which hold its name, are gone.
_DUE = f"""
{_PLACED} AS f WHERE retry_at <= {_NOW} OR EXISTS (
    SELECT 1 FROM dated_memories WHERE id = f.memory AND (
        wanted != iif(standing = 'active' AND hold IS NULL, revision, 0)
        OR state = 'forgotten' AND retry_at IS NULL
    )
)
"""
_ADD = """
INSERT INTO skill_files (path, memory, project, checkout) VALUES (?, ?, ?, ?)
ON CONFLICT DO UPDATE SET wanted = -1
"""
_SETTLE = f"""
UPDATE skill_files SET wanted = ?, version = ?, trouble = ?, retry_at = {_NOW} + ?
WHERE memory = ? AND path = ?
"""


class Placed(NamedTuple):
    path: str
    memory: str
    checkout: str
    version: int
    trouble: str

    @property
    def name(self) -> str:
        return self.path.split("/")[-2]


def add(
    project: int, memory_id: str, checkout: str, folders: Iterable[str], name: str
) -> Statement:
    """A file that is known already becomes due again."""
    files = sorted({paths.join(checkout, folder, name, FILE) for folder in folders})
    return Statement(_ADD, [(file, memory_id, project, checkout) for file in files])


def follow_moves(old_checkouts: Iterable[str], checkout: str) -> Statement:
    return Statement(
        "UPDATE OR REPLACE skill_files SET path = ?2 || substr(path, length(?1) + 1),"
        " checkout = ?2, wanted = -1 WHERE checkout = ?1",
        [(old, checkout) for old in old_checkouts],
    )


def make_all_due() -> Statement:
    return Statement("UPDATE skill_files SET wanted = -1", [()])


def of_memory(db: sqlite3.Connection, memory_id: str) -> list[SkillFile]:
    rows = map(Placed._make, db.execute(f"{_PLACED} WHERE memory = ? ORDER BY path", (memory_id,)))
    return [SkillFile(path=each.path, version=each.version, trouble=each.trouble) for each in rows]


def of_project(db: sqlite3.Connection, project: int) -> list[Placed]:
    return list(map(Placed._make, db.execute(f"{_PLACED} WHERE project = ?", (project,))))


def any_due(db: sqlite3.Connection) -> bool:
    return bool(db.execute(f"{_DUE} LIMIT 1").fetchall())


def due(db: sqlite3.Connection) -> list[Placed]:
    return list(map(Placed._make, db.execute(_DUE)))


def is_withdrawn(db: sqlite3.Connection, memory_id: str) -> bool:
    """False too for one that this store never had."""
    select = "SELECT 1 FROM dated_memories WHERE id = ? AND standing != 'active'"
    return bool(db.execute(select, (memory_id,)).fetchall())


def settle(placed: Placed, wanted: int, retry_in_s: float | None) -> Statement:
    row = (wanted, placed.version, placed.trouble, retry_in_s, placed.memory, placed.path)
    return Statement(_SETTLE, [row])


def drop(placed: Placed) -> Statement:
    delete = "DELETE FROM skill_files WHERE memory = ? AND path = ?"
    return Statement(delete, [(placed.memory, placed.path)])
