"""What each target is known to have of each memory."""

import sqlite3
from collections.abc import Iterable

from msgspec import structs

from ..protocol.exchange import Copy, TargetName
from .memories import NUMBER
from .statements import Statement

_COLUMNS = ", ".join(Copy.__struct_fields__)
_INTO = f"""
INTO copies (memory, target, project, {_COLUMNS})
SELECT number, ?, project, {", ".join("?" * len(Copy.__struct_fields__))} FROM memories WHERE id = ?
"""
_OF_TEAM = "project = ? AND target = 'team'"
_MOVE_TEAMMATES = f"""
UPDATE memories SET state = '{{}}' WHERE state = '{{}}'
AND number IN (SELECT memory FROM copies WHERE {_OF_TEAM} AND is_set_aside)
"""


def find(db: sqlite3.Connection, target: TargetName, id_: str) -> Copy | None:
    select = f"SELECT {_COLUMNS} FROM copies WHERE memory = {NUMBER} AND target = ?"
    row = db.execute(select, (id_, target)).fetchone()
    return row and Copy(**dict(zip(Copy.__struct_fields__, row, strict=True)))


def save(target: TargetName, copies: Iterable[tuple[str, Copy]]) -> Statement:
    rows = [(target, *structs.astuple(copy), id_) for id_, copy in copies]
    return Statement(f"INSERT OR REPLACE {_INTO}", rows)


def begin(target: TargetName, ids: Iterable[str]) -> Statement:
    """From now on the target hears of each decision about them."""
    rows = [(target, *structs.astuple(Copy()), id_) for id_ in ids]
    return Statement(f"INSERT OR IGNORE {_INTO}", rows)


def drop(target: TargetName, ids: Iterable[str]) -> Statement:
    delete = f"DELETE FROM copies WHERE memory = {NUMBER} AND target = ?"
    return Statement(delete, [(id_, target) for id_ in ids])


def doubt_all(project: int) -> Statement:
    update = f"UPDATE copies SET version = 0, revision = 0, mark = '' WHERE {_OF_TEAM}"
    return Statement(update, [(project,)])


def set_teammates_aside(project: int) -> list[Statement]:
    mark = (
        f"UPDATE copies SET is_set_aside = 1 WHERE {_OF_TEAM} AND EXISTS (SELECT 1 FROM memories"
        " WHERE number = memory AND origin = 'teammate' AND state = 'active')"
    )
    move = _MOVE_TEAMMATES.format("deferred", "active")
    return [Statement(sql, [(project,)]) for sql in (mark, move)]


def bring_teammates_back(project: int) -> list[Statement]:
    move = _MOVE_TEAMMATES.format("active", "deferred")
    clear = f"UPDATE copies SET is_set_aside = 0 WHERE {_OF_TEAM} AND is_set_aside"
    return [Statement(sql, [(project,)]) for sql in (move, clear)]
