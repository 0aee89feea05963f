"""Reading memories. Each query names its project, so that none can yield another's."""

import sqlite3
from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from ..protocol.errors import HardwonError
from ..protocol.memory import (
    ARCHIVE_KINDS,
    EVERYWHERE,
    EVIDENCE_WEAKEST_FIRST,
    UNREPEATABLE,
    Body,
    Evidence,
    Memory,
    Scope,
    Source,
    State,
    Teammate,
)
from .statements import Row

FORGOTTEN = Body(title="(forgotten)")
OURS = f"project IN (?, {EVERYWHERE})"  # This project's, and the personal lessons.
NUMBER = "(SELECT number FROM memories WHERE id = ?)"
IS_ARCHIVED = f"(tier = 'work' AND kind IN {ARCHIVE_KINDS})"

IS_PRIVATE = """(kind = 'skill' AND EXISTS (
    SELECT 1 FROM revisions WHERE memory = number AND json_extract(body, '$.owner') IS NOT NULL
))"""
IS_CONFIRMED = """EXISTS (
    SELECT 1 FROM history WHERE memory = {} AND author = 'person'
    AND action IN ('approved', 'revised', 'confirmed')
)"""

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

_ROW = """
SELECT id, m.project, m.tier, standing, origin, m.revision, hold, fault, m.expires_at, revised_at,
    body, c.revision, teammate, worked, tried
FROM dated_memories AS m JOIN revisions AS r ON r.memory = number AND r.revision = m.revision
LEFT JOIN copies AS c ON target = 'team' AND c.memory = number WHERE number = ?
"""

_decode_body = json.Decoder(Body).decode
_MOST_PER_FAULT, _MOST_TRIGGERED = 200, 12


def load(db: sqlite3.Connection, numbers: Iterable[Row]) -> list[Memory]:
    return [_load(db, number) for (number,) in list(numbers)]


class _Source(NamedTuple):
    at: float
    host: str
    evidence: Evidence
    worked: bool
    conversation: str
    broken_at: float | None


def _load(db: sqlite3.Connection, number: int) -> Memory:
    row = db.execute(_ROW, (number,)).fetchone()
    id_, project, tier, state, origin, revision, hold, fault, expires_at, revised_at, text = row[
        :11
    ]
    shared_revision, *teammate = row[11:]
    body = FORGOTTEN if state == "forgotten" else _decode_body(text)
    select = f"SELECT {', '.join(_Source._fields)} FROM judged_sources WHERE memory = ?"
    sources = list(map(_Source._make, db.execute(select, (number,))))
    standing = [source for source in sources if not source.broken_at]
    # What supported an earlier text does not support this one. No revision changes a fix's steps.
    worked = [s for s in standing if s.worked and (body.fix or s.at >= revised_at)]
    last_at, last_host = max((source[:2] for source in worked), default=(0.0, ""))
    levels: list[Evidence] = ["model_reported", *(source.evidence for source in worked)]
    is_a_models_word = (origin, tier) == ("admin", "knowledge")
    return Memory(
        id=id_,
        tier=tier,
        state=state,
        origin=origin,
        scope=_scope(project, body, is_shared=shared_revision is not None),
        revision=revision,
        hold=hold,
        body=body,
        fault=fault,
        expires_at=expires_at,
        teammate=Teammate(*teammate) if shared_revision == revision and teammate[0] else None,
        evidence=max(levels, key=EVIDENCE_WEAKEST_FIRST.index),
        worked=len(worked),
        tried=len(standing),
        last_at=last_at,
        last_host=last_host,
        stable=state == "active" and _is_stable(sources, revised_at),
        unverified=is_a_models_word and not _is_confirmed(db, number),
    )


def _scope(project: int, body: Body, is_shared: bool) -> Scope:
    if project == EVERYWHERE:
        return "everywhere"
    return "team" if is_shared else "task" if body.owner else "project"


def _is_confirmed(db: sqlite3.Connection, number: int) -> bool:
    return db.execute(f"SELECT {IS_CONFIRMED.format('?')}", (number,)).fetchone()[0]


def _is_stable(sources: list[_Source], revised_at: float) -> bool:
    """Has it held in two conversations since its text changed, or a source went against it?"""
    upsets = (s.broken_at or s.at for s in sources if s.broken_at or not s.worked)
    since = max([revised_at, *upsets])
    return (
        len({s.conversation for s in sources if s.evidence == "tool_success" and s.at > since}) > 1
    )


def get(db: sqlite3.Connection, project: int, id_: str) -> Memory:
    return _load(db, require(db, project, id_))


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
    return replace(_load(db, number), state=state)


def known_as(db: sqlite3.Connection, project: int, fingerprint: str) -> tuple[str, State] | None:
    select = "SELECT id, standing FROM dated_memories WHERE project = ? AND fingerprint = ?"
    return db.execute(select, (project, fingerprint)).fetchone()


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
    return [_decode_body(body) for (body,) in db.execute(select, (id_,))]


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
    return [(key, _load(db, number)) for key, number in rows]


def orders(db: sqlite3.Connection, project: int) -> list[Memory]:
    numbers = db.execute(
        "SELECT number FROM active_memories WHERE project = ? AND tier = 'work'"
        f" AND kind = 'order' ORDER BY {_LAST_SAID.format('number')} DESC LIMIT ?",
        (project, _MOST_PER_FAULT),
    )
    return load(db, numbers)


def conversations_of(db: sqlite3.Connection, memory: Memory) -> set[str]:
    return {source.conversation for source in sources(db, memory) if source.conversation}


def said_by_users(db: sqlite3.Connection, project: int, limit: int) -> list[tuple[str, str]]:
    """The latest requests and corrections, each with every conversation that it was said in."""
    return db.execute(
        "SELECT coalesce(json_extract(body, '$.conclusion'), ''), conversation FROM memories"
        " JOIN revisions ON revisions.memory = number JOIN sources ON sources.memory = number"
        " WHERE project = ? AND state = 'active' AND tier = 'work'"
        " AND kind IN ('request', 'correction') ORDER BY number DESC LIMIT ?",
        (project, limit),
    ).fetchall()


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
