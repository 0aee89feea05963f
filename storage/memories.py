"""Finding memories. Each query names its project, so that none can yield another's."""

import sqlite3
from collections.abc import Collection, Iterator
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from ..protocol.errors import HardwonError
from ..protocol.memory import (
    ARCHIVE_KINDS,
    EVERYWHERE,
    UNREPEATABLE,
    Body,
    Memory,
    Source,
    State,
)
from .loading import decode_body, load, load_one

OURS = f"project IN (?, {EVERYWHERE})"  # This project's, and the personal lessons.
NUMBER = "(SELECT number FROM memories WHERE id = ?)"
IS_ARCHIVED = f"(tier = 'work' AND kind IN {ARCHIVE_KINDS})"

IS_PRIVATE = """(kind = 'skill' AND EXISTS (
    SELECT 1 FROM revisions WHERE memory = number AND json_extract(body, '$.owner') IS NOT NULL
))"""

# A memory from a transcript has a higher number than many that are newer.
_LAST_SAID = "(SELECT max(at) FROM sources WHERE sources.memory = {})"
_FOR_FAULT = f"""
SELECT number FROM active_memories
WHERE number IN (SELECT number FROM memories WHERE {OURS} AND fault = ?) AND hold IS NULL
"""
_WAITING = f"""
SELECT number FROM active_memories WHERE project = ?1 AND tier = 'candidate' AND kind != 'skill'
UNION SELECT number FROM active_memories WHERE number IN (
    SELECT number FROM memories
    WHERE project = ?1 AND hold IS NOT NULL AND hold NOT IN {UNREPEATABLE}
)
"""

_MOST_PER_FAULT, _MOST_TRIGGERED = 200, 12


class Stored(NamedTuple):
    id: str
    state: State


def get(db: sqlite3.Connection, project: int, id_: str) -> Memory:
    return load_one(db, require(db, project, id_))


def require(db: sqlite3.Connection, project: int, id_: str) -> int:
    """Its number. Raises HardwonError if it is not this project's."""
    select = f"SELECT number FROM memories WHERE {OURS} AND id = ?"
    for (number,) in db.execute(select, (project, id_)):
        return number
    raise HardwonError(f"This project has no memory {id_}. Find ids with `hardwon search`.")


def wherever(db: sqlite3.Connection, id_: str) -> Memory:
    """Only for a reader that was shown it, and may since have moved to another project."""
    return load(db, db.execute(f"SELECT {NUMBER}", (id_,)))[0]


def home_and_tier(db: sqlite3.Connection, id_: str) -> tuple[int, str] | None:
    return db.execute("SELECT project, tier FROM memories WHERE id = ?", (id_,)).fetchone()


def as_stored(db: sqlite3.Connection, id_: str) -> Memory:
    """In the state that was decided, though the clock may have ended it since."""
    number, state = db.execute("SELECT number, state FROM memories WHERE id = ?", (id_,)).fetchone()
    return replace(load_one(db, number), state=state)


def known_as(db: sqlite3.Connection, project: int, fingerprint: str) -> Stored | None:
    select = "SELECT id, standing FROM dated_memories WHERE project = ? AND fingerprint = ?"
    row = db.execute(select, (project, fingerprint)).fetchone()
    return Stored(*row) if row else None


def just_added(db: sqlite3.Connection, project: int, fingerprint: str) -> Stored:
    """A draft that was committed. Its id is another's if the same was known before."""
    stored = known_as(db, project, fingerprint)
    assert stored
    return stored


def fingerprint(db: sqlite3.Connection, memory: Memory) -> str:
    return db.execute("SELECT fingerprint FROM memories WHERE id = ?", (memory.id,)).fetchone()[0]


def essence(db: sqlite3.Connection, memory: Memory) -> str:
    return db.execute("SELECT essence FROM memories WHERE id = ?", (memory.id,)).fetchone()[0]


def with_essence(db: sqlite3.Connection, project: int, essence: str) -> list[Memory]:
    select = "SELECT number FROM memories WHERE essence = ? AND project = ? ORDER BY number"
    return load(db, db.execute(select, (essence, project)))


def bodies(db: sqlite3.Connection, id_: str) -> list[Body]:
    """Of each revision, from the first."""
    select = f"SELECT body FROM revisions WHERE memory = {NUMBER} ORDER BY revision"
    return [decode_body(body) for (body,) in db.execute(select, (id_,))]


def with_the_words_of(db: sqlite3.Connection, memory: Memory) -> list[Memory]:
    numbers = db.execute(
        "SELECT other.number FROM memories AS own JOIN memories AS other USING (essence, project)"
        " WHERE own.id = ? AND other.id != own.id ORDER BY other.number",
        (memory.id,),
    )
    return load(db, numbers)


def published_as(db: sqlite3.Connection, project: int, essence: str) -> list[Memory]:
    numbers = db.execute(
        f"SELECT number FROM memories INDEXED BY memories_by_essence WHERE {OURS} AND essence = ?"
        " AND tier IN ('knowledge', 'skill') AND state = 'active' LIMIT ?",
        (project, essence, _MOST_TRIGGERED),
    )
    return load(db, numbers)


def candidate_saying(db: sqlite3.Connection, project: int, essence: str) -> str:
    """Its id, whatever has become of it."""
    select = "SELECT id FROM memories WHERE essence = ? AND project = ? AND tier = 'candidate'"
    return next((id_ for (id_,) in db.execute(select, (essence, project))), "")


def projects_to_read(db: sqlite3.Connection, project: int) -> list[int]:
    """The personal lessons count as one, if there are any."""
    any_personal = db.execute("SELECT 1 FROM memories WHERE project = ? LIMIT 1", (EVERYWHERE,))
    return [project, EVERYWHERE] if any_personal.fetchall() else [project]


def for_fault(
    db: sqlite3.Connection, project: int, fault: str, candidates: bool = False
) -> list[Memory]:
    """What may be shown for a fault, newest first. Or what could be, were it approved."""
    numbers = db.execute(
        f"{_FOR_FAULT} AND (tier = 'candidate') = ? ORDER BY number DESC LIMIT ?",
        (project, fault, candidates, _MOST_PER_FAULT),
    )
    return load(db, numbers)


def most_proven_fixes(db: sqlite3.Connection, project: int, fault: str, limit: int) -> list[Memory]:
    """Of those that may be shown for a fault."""
    numbers = db.execute(
        f"{_FOR_FAULT} AND tier != 'candidate' AND +kind = 'fix' ORDER BY (SELECT count(*)"
        " FROM sources WHERE memory = number AND worked) DESC, number DESC LIMIT ?",
        (project, fault, limit),
    )
    return [memory for memory in load(db, numbers) if memory.body.fix]


def fixes_for(db: sqlite3.Connection, project: int, fault: str | None) -> list[Memory]:
    """In any state."""
    select = "SELECT number FROM memories WHERE project = ? AND fault = ? AND kind = 'fix' LIMIT ?"
    return load(db, db.execute(select, (project, fault, _MOST_PER_FAULT)))


def notes_for(db: sqlite3.Connection, project: int, fault: str | None) -> list[Memory]:
    """In any state, but for the candidates that nobody has looked at."""
    numbers = db.execute(
        "SELECT number FROM memories WHERE project = ? AND fault = ? AND kind != 'fix'"
        " AND (tier, state) != ('candidate', 'active') LIMIT ?",
        (project, fault, _MOST_TRIGGERED),
    )
    return load(db, numbers)


def has_triggers(db: sqlite3.Connection, project: int, keys: Collection[str] | None = None) -> bool:
    """Any of these keys, or with None any that a step can have. Those of drafts sort last."""
    select = f"SELECT 1 FROM triggers WHERE {OURS}"
    if keys is None:
        return bool(db.execute(f"{select} AND key < 'owner:' LIMIT 1", (project,)).fetchall())
    select += " AND key IN (SELECT value FROM json_each(?)) LIMIT 1"
    return bool(db.execute(select, (project, json.encode(list(keys)).decode())).fetchall())


def triggered(
    db: sqlite3.Connection, project: int, keys: Collection[str]
) -> list[tuple[str, Memory]]:
    """Each with a key that brings it, newest first."""
    rows = db.execute(
        f"SELECT key, memory FROM triggers WHERE {OURS}"
        " AND key IN (SELECT value FROM json_each(?)) GROUP BY memory"
        f" ORDER BY {_LAST_SAID.format('triggers.memory')} DESC, memory DESC LIMIT ?",
        (project, json.encode(list(keys)).decode(), _MOST_TRIGGERED),
    ).fetchall()
    return [(key, load_one(db, number)) for key, number in rows]


def orders(db: sqlite3.Connection, project: int) -> list[Memory]:
    numbers = db.execute(
        "SELECT number FROM active_memories WHERE project = ? AND tier = 'work'"
        f" AND kind = 'order' ORDER BY {_LAST_SAID.format('number')} DESC LIMIT ?",
        (project, _MOST_PER_FAULT),
    )
    return load(db, numbers)


def conversations_of(db: sqlite3.Connection, memory: Memory) -> set[str]:
    return {source.conversation for source in sources(db, memory) if source.conversation}


def said_by_users(db: sqlite3.Connection, project: int, limit: int) -> Iterator[tuple[str, str]]:
    """The latest requests and corrections, each with every conversation that it was said in."""
    return db.execute(
        "SELECT coalesce(json_extract(body, '$.conclusion'), ''), conversation FROM memories"
        " JOIN revisions ON revisions.memory = number JOIN sources ON sources.memory = number"
        " WHERE project = ? AND state = 'active' AND tier = 'work'"
        " AND kind IN ('request', 'correction') ORDER BY number DESC LIMIT ?",
        (project, limit),
    )


def was_recovered(db: sqlite3.Connection, project: int, fault: str) -> bool:
    """Whatever has become of that fix."""
    found = db.execute(
        "SELECT 1 FROM memories WHERE project = ? AND fault = ? AND kind = 'fix'"
        " AND EXISTS (SELECT 1 FROM standing_sources WHERE memory = number AND worked) LIMIT 1",
        (project, fault),
    )
    return bool(found.fetchall())


def waiting(db: sqlite3.Connection, project: int, limit: int) -> list[Memory]:
    """Candidates and risky fixes, oldest first."""
    return load(db, db.execute(f"{_WAITING} ORDER BY number LIMIT ?2", (project, limit)))


def count_waiting(db: sqlite3.Connection, project: int) -> int:
    """Those, and the disputed."""
    disputed = f"SELECT count(*) FROM memories WHERE project IN (?1, {EVERYWHERE})"
    select = f"SELECT count(*) + ({disputed} AND state = 'disputed') FROM ({_WAITING})"
    return db.execute(select, (project,)).fetchone()[0]


def any_candidate(db: sqlite3.Connection, project: int) -> bool:
    select = (
        "SELECT 1 FROM memories WHERE project = ? AND tier = 'candidate'"
        " AND state IN ('active', 'deferred', 'rejected', 'disputed') LIMIT 1"
    )
    return bool(db.execute(select, (project,)).fetchall())


def any_rolled_back(db: sqlite3.Connection, project: int) -> bool:
    """Or a risky fix that was put off."""
    select = "SELECT 1 FROM memories WHERE project = ? AND state = 'deferred'"
    return bool(db.execute(f"{select} AND tier != 'candidate' LIMIT 1", (project,)).fetchall())


def in_state(db: sqlite3.Connection, project: int, state: State, limit: int) -> list[Memory]:
    select = f"SELECT number FROM memories WHERE {OURS} AND state = ? ORDER BY +number LIMIT ?"
    return load(db, db.execute(select, (project, state, limit)))


def sources(db: sqlite3.Connection, memory: Memory) -> list[Source]:
    """Those that still stand, newest first."""
    rows = db.execute(
        "SELECT label, evidence, at, worked, host, conversation, events FROM standing_sources"
        f" WHERE memory = {NUMBER} ORDER BY at DESC",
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
