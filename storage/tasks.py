"""Tasks. Each write is a new version, so that it can be told which task held at any time."""

import math
import sqlite3

from msgspec import json, structs

from ..protocol.events import Event
from ..protocol.tasks import Task
from .statements import Statement

_decode = json.Decoder(Task).decode


def save(project: int, task: Task, at: float) -> Statement:
    row = (task.id, task.version, project, task.checkout, task.conversation, task.active_since, at)
    insert = "INSERT INTO task_versions VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    return Statement(insert, [(*row, json.encode(task).decode())])


def any_near(db: sqlite3.Connection, event: Event) -> bool:
    """Could it belong to one? Most events do not, and this one query is all that they pay."""
    return db.execute(
        "SELECT EXISTS (SELECT 1 FROM task_versions WHERE project IN"
        " (?1, (SELECT project FROM events WHERE conversation = ?2 ORDER BY at LIMIT 1)))"
        " OR EXISTS (SELECT 1 FROM guarded WHERE conversation = ?2)"
        " OR EXISTS (SELECT 1 FROM guarded WHERE conversation = '' AND instr(?3, checkout) = 1)",
        (event.place.project, event.conversation, event.cwd),
    ).fetchone()[0]


def get(
    db: sqlite3.Connection, id_: str, at: float = math.inf, revision: int = 0, now: float = math.inf
) -> Task | None:
    """As it was at a time, or when it last had that revision.

    What seems to be written after `now` was written before the clock was set back, and so counts.
    A pause by an interrupt is read from the journal, so it holds from the moment it is recorded.
    """
    row = db.execute(
        "SELECT body FROM task_versions WHERE task = ? AND (at <= ? OR at > ?)"
        " AND ? IN (0, json_extract(body, '$.revision')) ORDER BY version DESC LIMIT 1",
        (id_, at, now, revision),
    ).fetchone()
    if not row:
        return None
    task = _decode(row[0])
    if task.status == "active" and _was_interrupted(db, task):
        return structs.replace(task, status="paused")
    return task


def _was_interrupted(db: sqlite3.Connection, task: Task) -> bool:
    return db.execute(
        "SELECT EXISTS (SELECT 1 FROM events WHERE task = ?1 AND bearing = 'pause'"
        " AND iif(?2 IS NULL, at > ?3, seq > ?2))",
        (task.id, task.active_after, task.active_since),
    ).fetchone()[0]


def was_resumed_between(db: sqlite3.Connection, id_: str, start: float, end: float) -> bool:
    return db.execute(
        "SELECT min(at) BETWEEN ? AND ? FROM task_versions WHERE task = ?"
        " GROUP BY active_since ORDER BY active_since DESC LIMIT 1",
        (start, end, id_),
    ).fetchone() == (1,)


def next_active_since(db: sqlite3.Connection, checkout: str, now: float) -> float:
    select = "SELECT max(active_since) FROM task_versions WHERE checkout = ?"
    return max(now, (db.execute(select, (checkout,)).fetchone()[0] or 0) + 0.001)


def project_of(db: sqlite3.Connection, id_: str) -> int | None:
    select = "SELECT project FROM task_versions WHERE task = ? LIMIT 1"
    return next((project for (project,) in db.execute(select, (id_,))), None)


def latest(
    db: sqlite3.Connection,
    checkout: str,
    conversation: str | None,
    at: float = math.inf,
    now: float = math.inf,
) -> Task | None:
    """The one that was last begun or resumed for a conversation or, with None, for any."""
    row = db.execute(
        "SELECT task FROM task_versions WHERE checkout = ?1"
        " AND (?2 IS NULL OR conversation IN ('', ?2)) AND (at <= ?3 OR at > ?4)"
        " ORDER BY active_since DESC LIMIT 1",
        (checkout, conversation, at, now),
    ).fetchone()
    task = get(db, row[0], at, now=now) if row else None
    is_theirs = task and (conversation is None or task.conversation in ("", conversation))
    return task if is_theirs else None
