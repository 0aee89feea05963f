"""The guard's approvals, and the calls that it has judged."""

import sqlite3
from collections.abc import Iterable

from msgspec import json

from ..protocol.events import Place
from ..protocol.tasks import Approval, Judged
from .statements import Statement

_MOST_MARKS = 2_000


def approve(approval: Approval) -> Statement:
    insert = "INSERT OR REPLACE INTO approvals VALUES (?, ?)"
    return Statement(insert, [(approval.task, json.encode(approval).decode())])


def approval_of(db: sqlite3.Connection, task: str) -> Approval | None:
    row = db.execute("SELECT body FROM approvals WHERE task = ?", (task,)).fetchone()
    return json.decode(row[0], type=Approval) if row else None


def note_account_change(at: float) -> Statement:
    return Statement("INSERT INTO account_changes VALUES (?)", [(at,)])


def account_changed_at(db: sqlite3.Connection) -> float:
    """It names the present account. Compare it only for equality, as the clock may be set back."""
    select = "SELECT at FROM account_changes ORDER BY rowid DESC LIMIT 1"
    return next((at for (at,) in db.execute(select)), 0)


def has_message_after(db: sqlite3.Connection, task: str, seq: int) -> bool:
    select = "SELECT 1 FROM events WHERE task = ? AND bearing = 'message' AND +seq > ? LIMIT 1"
    return bool(db.execute(select, (task, seq)).fetchone())


def has_bearing_after(db: sqlite3.Connection, conversation: str, seq: int) -> bool:
    """A message or a pause, whichever task that was on."""
    select = "SELECT 1 FROM events WHERE conversation = ? AND +seq > ? AND bearing > '' LIMIT 1"
    return bool(db.execute(select, (conversation, seq)).fetchone())


def record(project: int, call: str, task: tuple[str, int], j: Judged) -> Statement:
    return Statement(
        "INSERT OR REPLACE INTO judged_calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(project, j.at, j.conversation, call, *task, j.tool, j.denial, j.enforced)],
    )


def task_of_call(db: sqlite3.Connection, conversation: str, call: str) -> tuple[str, int] | None:
    select = "SELECT task, revision FROM judged_calls WHERE conversation = ? AND call = ?"
    return db.execute(select, (conversation, call)).fetchone()


def count_let_through(db: sqlite3.Connection, task: str) -> int:
    select = "SELECT count(*) FROM judged_calls WHERE task = ? AND denial = ''"
    return db.execute(select, (task,)).fetchone()[0]


def last_call_at(db: sqlite3.Connection, project: int) -> float | None:
    select = "SELECT at FROM judged_calls WHERE project = ? ORDER BY number DESC LIMIT 1"
    return next((at for (at,) in db.execute(select, (project,))), None)


def denials(db: sqlite3.Connection, project: int, limit: int) -> list[Judged]:
    rows = db.execute(
        "SELECT at, conversation, tool, denial, enforced FROM judged_calls"
        " WHERE project = ? AND denial != '' ORDER BY number DESC LIMIT ?",
        (project, limit),
    )
    return [Judged(at, who, tool, why, bool(enforced)) for at, who, tool, why, enforced in rows]


def marked(db: sqlite3.Connection, conversation: str) -> list[Place]:
    """Where it was judged. With "", the folders in which the guard was ever on."""
    select = "SELECT project, checkout FROM guarded WHERE conversation = ? ORDER BY rowid"
    return [Place(project=p, checkout=c) for p, c in db.execute(select, (conversation,))]


def mark(conversation: str, places: Iterable[Place]) -> Statement:
    rows = [(conversation, place.project, place.checkout) for place in places]
    return Statement("INSERT OR IGNORE INTO guarded VALUES (?, ?, ?)", rows)


def enforced_marks(db: sqlite3.Connection) -> list[str]:
    """The folders of the projects that are enforced, and their latest sessions."""
    rows = db.execute(
        "SELECT iif(conversation = '', checkout,"
        " substr(conversation, instr(conversation, ':') + 1))"
        " FROM guarded JOIN switches USING (project) WHERE name = 'guard' AND value = 'enforce'"
        " ORDER BY conversation != '', guarded.rowid DESC LIMIT ?",
        (_MOST_MARKS,),
    )
    return [mark for (mark,) in rows]
