"""What episodes are read from. None is stored: they follow from the showings and the journal."""

import math
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from ..protocol.events import Event
from ..protocol.memory import Memory
from . import loading
from .journal import event_of

# A card that has since gone stale takes the form of a stale pointer, but it was shown in full.
_SHOWN = """
SELECT number, at, conversation, agent, memory, revision FROM showings {}
AND (form != 'stale' OR told != '') ORDER BY {}
"""
_TURNS = """
SELECT seq, body FROM events INDEXED BY events_in_order
WHERE conversation = ? AND at >= ? AND (
    kind IN ('prompt', 'stop', 'interrupt', 'end') OR kind = 'command' AND outcome = 'completed'
    AND json_extract(body, '$.activity.cut_short') = 'interrupted'
) AND NOT conflicted ORDER BY at, seq
"""
_WORK = """
SELECT seq, body FROM events INDEXED BY events_in_order
WHERE conversation = ?2 AND at >= ?3 AND at < ?4 AND kind IN ('command', 'edit') AND project = ?1
AND NOT conflicted AND (?5 = '' OR json_extract(body, '$.agent') = ?5)
ORDER BY at DESC, seq DESC LIMIT ?6
"""
# The table counts events only up to the last tally.
_CONVERSATIONS = """
SELECT conversation FROM (
    SELECT conversation, last_at FROM conversations WHERE project = ?1
    UNION ALL SELECT conversation, at FROM events NOT INDEXED
    WHERE seq > (SELECT event FROM tallied) AND project = ?1
) WHERE ?2 IN (
    substr(conversation, 1, length(?2)),
    substr(conversation, instr(conversation, ':') + 1, length(?2))
) GROUP BY conversation ORDER BY max(last_at) DESC
"""


class Showing(NamedTuple):
    number: int
    at: float
    conversation: str
    agent: str
    memory: str
    revision: int


def showings_of(db: sqlite3.Connection, project: int, memory: str) -> Iterator[Showing]:
    """Newest first, and read only as far as they are asked for."""
    where, before = "WHERE project = ? AND memory = ? AND number < ?", math.inf
    select = _SHOWN.format(where, "number DESC LIMIT 50")
    while rows := db.execute(select, (project, memory, before)).fetchall():
        yield from map(Showing._make, rows)
        before = rows[-1][0]


def showings_in(
    db: sqlite3.Connection, project: int, conversation: str, memory: str
) -> list[Showing]:
    """Oldest first."""
    where = "INDEXED BY showings_by_reader WHERE project = ? AND conversation = ? AND memory = ?"
    rows = db.execute(_SHOWN.format(where, "at, number"), (project, conversation, memory))
    return list(map(Showing._make, rows))


def showing(db: sqlite3.Connection, project: int, number: int) -> Showing | None:
    select = _SHOWN.format("WHERE number = ? AND project = ? AND memory IS NOT NULL", "number")
    return next(map(Showing._make, db.execute(select, (number, project)).fetchall()), None)


def turns_since(db: sqlite3.Connection, conversation: str, at: float) -> Iterator[Event]:
    """Prompts, stops, interrupts and ends, in whichever project they fell."""
    rows = db.execute(_TURNS, (conversation, at))
    try:
        yield from (event_of(*row) for row in rows)
    finally:
        rows.close()  # An open one would keep this connection in the past.


def work(
    db: sqlite3.Connection,
    project: int,
    conversation: str,
    between: tuple[float, float],
    limit: int,
    agent: str = "",
) -> list[Event]:
    """The last commands and edits of a subagent, or else of all its agents, oldest first."""
    rows = db.execute(_WORK, (project, conversation, *between, agent, limit)).fetchall()
    return [event_of(*row) for row in reversed(rows)]


def conversations(db: sqlite3.Connection, project: int, beginning: str) -> list[str]:
    """Whose id begins so, with its host or without. Newest first."""
    return [conversation for (conversation,) in db.execute(_CONVERSATIONS, (project, beginning))]


def recoveries(db: sqlite3.Connection, project: int, limit: int) -> list[Memory]:
    """Active and on no hold. Those that worked last come first."""
    numbers = db.execute(
        "SELECT number FROM active_memories WHERE project = ? AND tier = 'recovery'"
        " AND kind = 'fix' AND hold IS NULL ORDER BY"
        " (SELECT max(at) FROM sources WHERE memory = number AND worked) DESC LIMIT ?",
        (project, limit),
    )
    return loading.load(db, numbers)
