"""Reading memories. Each query names its project, so that none can yield another's."""

import sqlite3
from collections.abc import Collection, Iterable

from msgspec import json

from ..protocol.errors import HardwonError
from ..protocol.memory import EVIDENCE_WEAKEST_FIRST, UNREPEATABLE, Body, Decision, Memory, Source
from .database import Row

_decode_body = json.Decoder(Body).decode
_MOST_PER_FAULT, _MOST_TRIGGERED = 200, 12


def load(db: sqlite3.Connection, numbers: Iterable[Row]) -> list[Memory]:
    return [_load(db, number) for (number,) in list(numbers)]


def _load(db: sqlite3.Connection, number: int) -> Memory:
    id_, tier, state, origin, scope, revision, hold, body = db.execute(
        "SELECT id, tier, state, origin, scope, memories.revision, hold, body FROM memories"
        " JOIN revisions ON memory = number AND revisions.revision = memories.revision"
        " WHERE number = ?",
        (number,),
    ).fetchone()
    sources = db.execute(
        "SELECT at, host, evidence, worked FROM standing_sources WHERE memory = ?", (number,)
    ).fetchall()
    worked = [source for source in sources if source[3]]
    last_at, last_host, *_ = max(worked, default=(0.0, ""))
    levels = [source[2] for source in worked]
    return Memory(
        id=id_,
        tier=tier,
        state=state,
        origin=origin,
        scope=scope,
        revision=revision,
        hold=hold,
        body=_decode_body(body),
        evidence=max(levels, key=EVIDENCE_WEAKEST_FIRST.index, default="model_reported"),
        worked=len(worked),
        tried=len(sources),
        last_at=last_at,
        last_host=last_host,
    )


def get(db: sqlite3.Connection, project: int, id_: str) -> Memory:
    select = "SELECT number FROM memories WHERE project = ? AND id = ?"
    for memory in load(db, db.execute(select, (project, id_))):
        return memory
    raise HardwonError(f"This project has no memory {id_}. Find ids with `hardwon search`.")


def id_of(db: sqlite3.Connection, project: int, fingerprint: str) -> str:
    select = "SELECT id FROM memories WHERE project = ? AND fingerprint = ?"
    return db.execute(select, (project, fingerprint)).fetchone()[0]


def for_fault(db: sqlite3.Connection, project: int, fault: str) -> list[Memory]:
    """What may be shown for a fault, newest first."""
    numbers = db.execute(
        "SELECT number FROM active_memories WHERE project = ? AND fault = ?"
        " AND hold IS NULL AND tier != 'candidate' ORDER BY number DESC LIMIT ?",
        (project, fault, _MOST_PER_FAULT),
    )
    return load(db, numbers)


def has_triggers(db: sqlite3.Connection, project: int, keys: Collection[str] | None = None) -> bool:
    """Any of these keys, or with None any at all."""
    select = "SELECT 1 FROM triggers WHERE project = ?"
    if keys is None:
        return bool(db.execute(f"{select} LIMIT 1", (project,)).fetchall())
    select += " AND key IN (SELECT value FROM json_each(?)) LIMIT 1"
    return bool(db.execute(select, (project, json.encode(list(keys)).decode())).fetchall())


def triggered(
    db: sqlite3.Connection, project: int, keys: Collection[str]
) -> list[tuple[str, Memory]]:
    """Each with a key that brings it, newest first."""
    rows = db.execute(
        "SELECT key, memory FROM triggers WHERE project = ?"
        " AND key IN (SELECT value FROM json_each(?)) GROUP BY memory ORDER BY memory DESC LIMIT ?",
        (project, json.encode(list(keys)).decode(), _MOST_TRIGGERED),
    ).fetchall()
    return [(key, _load(db, number)) for key, number in rows]


def orders(db: sqlite3.Connection, project: int) -> list[Memory]:
    numbers = db.execute(
        "SELECT number FROM memories WHERE project = ? AND state = 'active' AND tier = 'work'"
        " AND kind = 'order' ORDER BY number DESC LIMIT ?",
        (project, _MOST_PER_FAULT),
    )
    return load(db, numbers)


def conversations_of(db: sqlite3.Connection, memory: Memory) -> set[str]:
    return {source.conversation for source in sources(db, memory) if source.conversation}


def said_by_users(db: sqlite3.Connection, project: int, limit: int) -> list[tuple[str, str]]:
    """The latest requests and corrections, each with every conversation that it was said in."""
    return db.execute(
        "SELECT json_extract(body, '$.conclusion'), conversation FROM memories"
        " JOIN revisions ON revisions.memory = number JOIN sources ON sources.memory = number"
        " WHERE project = ? AND state = 'active' AND tier = 'work'"
        " AND kind IN ('request', 'correction') ORDER BY number DESC LIMIT ?",
        (project, limit),
    ).fetchall()


def was_recovered(db: sqlite3.Connection, project: int, fault: str) -> bool:
    found = db.execute(
        "SELECT 1 FROM active_memories WHERE project = ? AND fault = ? AND tier = 'recovery'"
        " LIMIT 1",
        (project, fault),
    )
    return bool(found.fetchall())


def waiting(db: sqlite3.Connection, project: int) -> list[Memory]:
    numbers = db.execute(
        "SELECT number FROM active_memories WHERE project = ?"
        " AND (tier = 'candidate' OR hold NOT IN (SELECT value FROM json_each(?)))"
        " ORDER BY number",
        (project, json.encode(UNREPEATABLE).decode()),
    )
    return load(db, numbers)


def sources(db: sqlite3.Connection, memory: Memory) -> list[Source]:
    """Those that still stand, newest first."""
    rows = db.execute(
        "SELECT label, evidence, at, worked, host, conversation, events FROM standing_sources"
        " WHERE memory = (SELECT number FROM memories WHERE id = ?) ORDER BY at DESC",
        (memory.id,),
    )
    return [
        Source(
            label=label,
            evidence=evidence,
            at=at,
            worked=bool(worked),
            host=host,
            conversation=conversation,
            events=json.decode(events, type=tuple[int, ...]),
        )
        for label, evidence, at, worked, host, conversation, events in rows
    ]


def history(db: sqlite3.Connection, memory: Memory) -> list[Decision]:
    rows = db.execute(
        "SELECT at, origin, action FROM history"
        " WHERE memory = (SELECT number FROM memories WHERE id = ?) ORDER BY rowid",
        (memory.id,),
    )
    return [Decision(at=at, by=by, action=action) for at, by, action in rows]
