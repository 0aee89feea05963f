"""The journal: each event once, in the order of arrival."""

import math
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from msgspec import json, structs

from ..protocol.events import Event, Place
from .statements import Row, Statement

# What an event means for its task. Either voids an approval.
Bearing = Literal["message", "pause"]

_decode = json.Decoder(Event).decode

_APPEND = """
INSERT INTO events
(project, conversation, call, digest, at, kind, outcome, task, bearing, body, was_spooled)
SELECT :project, :conversation, :call, :digest, :at, :kind, :outcome, :task, :bearing, :body,
    :was_spooled
WHERE NOT EXISTS (
    SELECT 1 FROM events WHERE call = :call AND digest = :digest AND +project = :project
    AND (:forkable OR conversation = :conversation)
)
ON CONFLICT (call, conversation) DO UPDATE SET conflicted = :at
WHERE NOT (conflicted OR absorbed) AND outcome != 'unknown' AND excluded.outcome != 'unknown'
RETURNING seq, conflicted
"""
# A fork of a conversation repeats its calls under their old ids. Some model providers number
# their calls from 1, though, so only a long id is taken to be unique across conversations.
_SHORTEST_UNIQUE_CALL = 16
# What is kept of an event that has expired, so that no transcript brings it again.
LASTING_CALL = f"iif(length(call) < {_SHORTEST_UNIQUE_CALL}, conversation || ' ' || call, call)"
# The last number that was given, even if that event is gone.
NEWEST = "coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'events'), 0)"

_APPEND_OLD = """
INSERT OR IGNORE INTO events
(project, conversation, call, digest, at, kind, outcome, task, body, absorbed)
VALUES (?, ?, ?, ?, ?, ?, ?, '', ?, ?)
"""
# An erased event has no digest left to compare.
_KNOWN = f"""
SELECT key FROM (
    SELECT key, json_extract(value, '$[0]') AS conversation, json_extract(value, '$[1]') AS call,
        json_extract(value, '$[2]') AS digest FROM json_each(?2)
) AS told WHERE EXISTS (
    SELECT 1 FROM events WHERE call = told.call AND (conversation = told.conversation
    OR length(call) >= {_SHORTEST_UNIQUE_CALL} AND +project = ?1 AND digest IN (told.digest, ''))
) OR (?1, {LASTING_CALL}) IN (SELECT project, call FROM expired_calls)
"""


class Report(NamedTuple):
    conversation: str
    call: str
    digest: str


def append(
    event: Event, call: str, digest: str, bearing: Bearing | None, was_spooled: bool = False
) -> Statement:
    """Store `event`, unless `call` was reported before.

    An earlier report with another `digest` contradicts this one and is marked as conflicted.
    Returns (seq, conflicted), or nothing for a mere repeat.
    """
    row = {
        "project": event.place.project,
        "conversation": event.conversation,
        "call": call,
        "digest": digest,
        "forkable": len(call) >= _SHORTEST_UNIQUE_CALL,
        "at": event.at,
        "kind": event.activity.kind,
        "outcome": event.outcome,
        "task": event.task,
        "bearing": bearing,
        "was_spooled": was_spooled,
        "body": json.encode(event).decode(),
    }
    return Statement(_APPEND, [row])


def unless_reported(insert: Statement, event: Event, call: str) -> Statement:
    """An `INSERT … SELECT` only for the first report of a call. It must run before `append`."""
    known = "SELECT 1 FROM events WHERE call = ? AND +project = ? AND (? OR conversation = ?)"
    which = (call, event.place.project, len(call) >= _SHORTEST_UNIQUE_CALL, event.conversation)
    rows = [(*row, *which) for row in insert.rows]
    return Statement(f"{insert.sql} WHERE NOT EXISTS ({known})", rows)


def append_old(events: Iterable[tuple[Report, Event]], now: float) -> Statement:
    """From a transcript. They contradict nothing, and bear on no task."""
    rows = [
        (
            *(event.place.project, *report, event.at, event.activity.kind, event.outcome),
            *(json.encode(event).decode(), now),
        )
        for report, event in events
    ]
    return Statement(_APPEND_OLD, rows)


def known_among(db: sqlite3.Connection, project: int, reports: Sequence[Report]) -> set[Report]:
    rows = db.execute(_KNOWN, (project, json.encode(reports).decode()))
    return {reports[number] for (number,) in rows}


def event_of(seq: int, body: str) -> Event:
    return structs.replace(_decode(body), seq=seq)


def _events(rows: Iterable[Row]) -> list[Event]:
    return [event_of(seq, body) for seq, body in rows]


def seq_of(db: sqlite3.Connection, conversation: str, call: str) -> int:
    """0 if only the conversation that this one was forked from has it."""
    select = "SELECT seq FROM events WHERE call = ? AND conversation = ?"
    return next((seq for (seq,) in db.execute(select, (call, conversation))), 0)


def newest(db: sqlite3.Connection) -> int:
    return db.execute(f"SELECT {NEWEST}").fetchone()[0]


def last_at(db: sqlite3.Connection) -> float:
    return next((at for (at,) in db.execute("SELECT at FROM events ORDER BY seq DESC LIMIT 1")), 0)


def after(db: sqlite3.Connection, position: int, limit: int) -> list[int]:
    rows = db.execute(
        "SELECT seq FROM events WHERE seq > ? ORDER BY seq LIMIT ?", (position, limit)
    )
    return [seq for (seq,) in rows]


def read(db: sqlite3.Connection, seqs: Sequence[int]) -> list[Event]:
    """Those of the events that are not conflicted."""
    return _events(
        db.execute(
            "SELECT seq, body FROM events WHERE seq IN (SELECT value FROM json_each(?))"
            " AND NOT conflicted ORDER BY at, seq",
            (json.encode(seqs).decode(),),
        )
    )


def conflicted_among(db: sqlite3.Connection, project: int, seqs: Sequence[int]) -> dict[int, bool]:
    """For those of the events that are this project's."""
    return dict(
        db.execute(
            "SELECT seq, conflicted > 0 FROM events WHERE +project = ?"
            " AND seq IN (SELECT value FROM json_each(?))",
            (project, json.encode(seqs).decode()),
        ).fetchall()
    )


def agents_at_work(db: sqlite3.Connection, conversation: str) -> set[str]:
    """The conversation itself, as "", and its subagents that have not stopped."""
    last = {e.agent: e.activity.kind for e in latest(db, conversation, ("start", "stop"), 200)}
    return {"", *(agent for agent, kind in last.items() if kind == "start")}


def dispatch_of(db: sqlite3.Connection, conversation: str, agent: str) -> Event | None:
    rows = db.execute(
        "SELECT seq, body FROM events WHERE conversation = ? AND +kind = 'start'"
        " AND json_extract(body, '$.agent') = ? AND NOT absorbed ORDER BY at LIMIT 1",
        (conversation, agent),
    )
    return next(iter(_events(rows)), None)


def first_of(db: sqlite3.Connection, conversation: str) -> Event | None:
    select = "SELECT seq, body FROM events WHERE conversation = ? ORDER BY at LIMIT 1"
    return next(iter(_events(db.execute(select, (conversation,)))), None)


def last_of(db: sqlite3.Connection, conversation: str) -> Event | None:
    select = "SELECT seq, body FROM events WHERE conversation = ? ORDER BY at DESC LIMIT 1"
    return next(iter(_events(db.execute(select, (conversation,)))), None)


def latest(
    db: sqlite3.Connection,
    conversation: str,
    kinds: Sequence[str],
    limit: int,
    between: tuple[float, float] = (0, math.inf),
) -> list[Event]:
    """A conversation's last events of these kinds, oldest first."""
    rows = db.execute(
        "SELECT seq, body FROM events WHERE conversation = ? AND at >= ? AND at < ?"
        " AND +kind IN (SELECT value FROM json_each(?)) AND NOT conflicted"
        " ORDER BY at DESC LIMIT ?",
        (conversation, *between, json.encode(kinds).decode(), limit),
    )
    return _events(rows)[::-1]


def last_work_in(db: sqlite3.Connection, place: Place, since: float) -> Event | None:
    """The last command or edit in this checkout, if it is among the last that hooks reported."""
    rows = db.execute(
        "SELECT seq, body FROM (SELECT * FROM events INDEXED BY events_from_hooks"
        " WHERE project = ? AND absorbed = 0 ORDER BY seq DESC LIMIT 300)"
        " WHERE kind IN ('command', 'edit') AND at > ?"
        " AND json_extract(body, '$.place.checkout') = ? LIMIT 1",
        (place.project, since, place.checkout),
    )
    return next(iter(_events(rows)), None)


def count_work(db: sqlite3.Connection, conversation: str, first: int, last: int) -> int:
    return db.execute(
        "SELECT count(*) FROM events WHERE conversation = ? AND +seq >= ? AND +seq < ?"
        " AND kind IN ('command', 'edit')",
        (conversation, first, last),
    ).fetchone()[0]


def work_around(db: sqlite3.Connection, event: Event, limit: int) -> list[Row]:
    """(seq, outcome) of the commands and edits of its conversation, in the order that they ran.

    These are the last ones up to `event`, and any later ones that reached the journal before it.
    """
    select = (
        "SELECT seq, outcome, at FROM events WHERE conversation = :conversation"
        " AND kind IN ('command', 'edit') AND +seq <= :seq AND NOT conflicted"
    )
    rows = db.execute(
        f"SELECT seq, outcome FROM (SELECT * FROM ({select} AND at <= :at"
        " ORDER BY at DESC LIMIT :limit)"
        f" UNION ALL SELECT * FROM ({select} AND at > :at ORDER BY at LIMIT :limit))"
        " ORDER BY at, seq",
        {"conversation": event.conversation, "seq": event.seq, "at": event.at, "limit": limit},
    )
    return rows.fetchall()


def last_event_at(db: sqlite3.Connection, host: str) -> float | None:
    """Of those that hooks reported."""
    select = (
        "SELECT max(at) FROM events WHERE conversation BETWEEN ?1 || ':' AND ?1 || ';'"
        " AND NOT absorbed"
    )
    return db.execute(select, (host,)).fetchone()[0]
