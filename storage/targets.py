"""Where each project's memories may go, and how the last sync went."""

import sqlite3

from msgspec import json

from ..protocol.exchange import Target, TargetName, TargetStatus
from . import proposals
from .statements import Statement

_FAILING_NAMED = 20
_OURS = "project = :project AND target = :target"
_SAVE = """
INSERT INTO targets (project, target, is_on, rule, body) VALUES (?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE
SET is_on = excluded.is_on, rule = excluded.rule, body = excluded.body, trouble = ''
"""
_SWITCH_OFF = """
UPDATE targets SET is_on = 0, rule = '',
    body = json_set(body, '$.is_on', json('false'), '$.rule', json_array())
WHERE is_on AND (?1 IS NULL OR project = ?1)
"""


def of(db: sqlite3.Connection, project: int) -> dict[TargetName, Target]:
    rows = db.execute("SELECT target, body FROM targets WHERE project = ?", (project,))
    return {name: json.decode(body, type=Target) for name, body in rows}


def projects_with(db: sqlite3.Connection, target: Target) -> list[int]:
    select = "SELECT project FROM targets WHERE target = ? AND json_extract(body, '$.identity') = ?"
    return [project for (project,) in db.execute(select, (target.name, target.identity))]


def cursor(db: sqlite3.Connection, project: int) -> int:
    select = "SELECT cursor FROM targets WHERE project = ? AND target = 'team'"
    return next((position for (position,) in db.execute(select, (project,))), 0)


def status(db: sqlite3.Connection, project: int, target: Target) -> TargetStatus:
    values = {"project": project, "target": target.name}
    position, synced_at, trouble, copies, due = db.execute(
        f"SELECT cursor, synced_at, trouble, (SELECT count(*) FROM copies WHERE {_OURS}"
        f" AND version AND state = 'active'), (SELECT count(*) FROM outbox WHERE {_OURS})"
        f" FROM targets WHERE {_OURS}",
        values,
    ).fetchone()
    failing = db.execute(
        "SELECT (SELECT id FROM memories WHERE number = memory), trouble FROM outbox"
        f" WHERE {_OURS} AND trouble != '' LIMIT {_FAILING_NAMED}",
        values,
    )
    waiting = proposals.in_state(db, project, "waiting") if target.name == "team" else []
    return TargetStatus(
        target=target,
        cursor=position,
        synced_at=synced_at,
        trouble=trouble,
        copies=copies,
        due=due,
        conflicts=sum(bool(each.restores) for each in waiting),
        failing=dict(failing),
    )


def save(project: int, target: Target) -> Statement:
    body = json.encode(target).decode()
    return Statement(_SAVE, [(project, target.name, target.is_on, " ".join(target.rule), body)])


def remove(project: int, name: TargetName) -> list[Statement]:
    values = {"project": project, "target": name}
    tables = ("targets", "copies", "outbox")
    return [Statement(f"DELETE FROM {table} WHERE {_OURS}", [values]) for table in tables]


def move_cursor(project: int, position: int) -> Statement:
    update = "UPDATE targets SET cursor = ? WHERE project = ? AND target = 'team'"
    return Statement(update, [(position, project)])


def end_sync(project: int, name: TargetName, at: float, trouble: str) -> Statement:
    return Statement(
        "UPDATE targets SET trouble = :trouble, synced_at = iif(:trouble = '', :at, synced_at)"
        f" WHERE {_OURS}",
        [{"project": project, "target": name, "at": at, "trouble": trouble}],
    )


def switch_off(db: sqlite3.Connection, project: int | None = None) -> bool:
    """In one project, or in all. Returns whether any was on."""
    return db.execute(_SWITCH_OFF, (project,)).rowcount > 0
