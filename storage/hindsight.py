"""What Hindsight has of a project, and what it is to have."""

import sqlite3
from collections.abc import Iterator, Sequence

from msgspec import json

from ..protocol.exchange import Target
from ..protocol.hindsight import MOST_ATTEMPTS, NOT_STORED
from ..protocol.memory import Memory
from . import loading

_OURS = "target = 'hindsight' AND project = ?1"
_COPIED = f"SELECT id FROM dated_memories WHERE number IN (SELECT memory FROM copies WHERE {_OURS})"


def knowledge(db: sqlite3.Connection, project: int) -> Iterator[Memory]:
    """As the target's rule covers it. `sharing.why_not` still has its say."""
    select = (
        "SELECT number FROM memories WHERE project = ? AND state = 'active'"
        " AND tier = 'knowledge' AND origin != 'teammate' ORDER BY number"
    )
    for row in db.execute(select, (project,)).fetchall():
        yield from loading.load(db, [row])


def copied(db: sqlite3.Connection, project: int) -> list[str]:
    """Also those of which it is not known whether they arrived."""
    return [id_ for (id_,) in db.execute(_COPIED, (project,))]


def holding(db: sqlite3.Connection, ids: Sequence[str], project: int | None) -> list[Target]:
    """Those that were sent one of these memories, or any of that project, and may have it still."""
    select = """
    SELECT body FROM targets WHERE target = 'hindsight' AND project IN (
        SELECT project FROM copies WHERE target = 'hindsight' AND (project = ? OR memory IN (
            SELECT number FROM memories WHERE id IN (SELECT value FROM json_each(?))
        ))
    )"""
    rows = db.execute(select, (project, json.encode(ids).decode()))
    return [json.decode(body, type=Target) for (body,) in rows]


def lapsed(db: sqlite3.Connection, project: int) -> list[str]:
    """A memory expires by the clock with no write, so nothing has put these into the outbox."""
    select = f"""
    SELECT id FROM dated_memories WHERE project = ?1 AND expires_at IS NOT NULL
    AND standing = 'expired' AND EXISTS (SELECT 1 FROM copies WHERE {_OURS} AND memory = number)
    AND NOT EXISTS (
        SELECT 1 FROM outbox WHERE {_OURS} AND memory = number
        AND trouble NOT LIKE '{NOT_STORED}%'  -- The attempts of a write do not count for a delete.
    )"""
    return [id_ for (id_,) in db.execute(select, (project,))]


def parked(db: sqlite3.Connection, project: int) -> dict[str, str]:
    """Each with its last trouble."""
    select = (
        "SELECT (SELECT id FROM memories WHERE number = memory),"
        " iif(trouble = '', 'the sync was cut off', trouble)"
        f" FROM outbox WHERE {_OURS} AND attempts >= {MOST_ATTEMPTS}"
    )
    return dict(db.execute(select, (project,)))
