"""From a memory's number to the memory, with the counts and the evidence that its sources give."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import json

from ..protocol.memory import (
    EVERYWHERE,
    EVIDENCE_WEAKEST_FIRST,
    Body,
    Evidence,
    Hold,
    Memory,
    Origin,
    Scope,
    State,
    Teammate,
    Tier,
)
from .statements import Row

FORGOTTEN = Body(title="(forgotten)")
IS_CONFIRMED = """EXISTS (
    SELECT 1 FROM history WHERE memory = {} AND author = 'person'
    AND action IN ('approved', 'revised', 'confirmed')
)"""

decode_body = json.Decoder(Body).decode


class _Stored(NamedTuple):
    id: str
    project: int
    tier: Tier
    state: State
    origin: Origin
    revision: int
    hold: Hold | None
    fault: str | None
    expires_at: float | None
    revised_at: float
    body: str
    shared_revision: int | None  # The rest is None unless the team has it.
    teammate: str
    worked_there: int
    tried_there: int


class _Source(NamedTuple):
    at: float
    host: str
    evidence: Evidence
    worked: bool
    conversation: str
    broken_at: float | None


_STORED = """
SELECT id, m.project, m.tier, standing, origin, m.revision, hold, fault, m.expires_at, revised_at,
    body, c.revision, teammate, worked, tried
FROM dated_memories AS m JOIN revisions AS r ON r.memory = number AND r.revision = m.revision
LEFT JOIN copies AS c ON target = 'team' AND c.memory = number WHERE number = ?
"""
_SOURCES = f"SELECT {', '.join(_Source._fields)} FROM judged_sources WHERE memory = ?"


def load(db: sqlite3.Connection, numbers: Iterable[Row]) -> list[Memory]:
    return [load_one(db, number) for (number,) in list(numbers)]


def load_one(db: sqlite3.Connection, number: int) -> Memory:
    stored = _Stored._make(db.execute(_STORED, (number,)).fetchone())
    body = FORGOTTEN if stored.state == "forgotten" else decode_body(stored.body)
    sources = list(map(_Source._make, db.execute(_SOURCES, (number,))))
    standing = [source for source in sources if not source.broken_at]
    # What supported an earlier text does not support this one. No revision changes a fix's steps.
    worked = [s for s in standing if s.worked and (body.fix or s.at >= stored.revised_at)]
    last_at, last_host = max((source[:2] for source in worked), default=(0.0, ""))
    levels: list[Evidence] = ["model_reported", *(source.evidence for source in worked)]
    is_a_models_word = (stored.origin, stored.tier) == ("admin", "knowledge")
    return Memory(
        id=stored.id,
        tier=stored.tier,
        state=stored.state,
        origin=stored.origin,
        scope=_scope(stored, body),
        revision=stored.revision,
        hold=stored.hold,
        body=body,
        fault=stored.fault,
        expires_at=stored.expires_at,
        teammate=_teammate(stored),
        evidence=max(levels, key=EVIDENCE_WEAKEST_FIRST.index),
        worked=len(worked),
        tried=len(standing),
        last_at=last_at,
        last_host=last_host,
        stable=stored.state == "active" and _is_stable(sources, stored.revised_at),
        unverified=is_a_models_word and not _is_confirmed(db, number),
    )


def _scope(stored: _Stored, body: Body) -> Scope:
    if stored.project == EVERYWHERE:
        return "everywhere"
    if stored.shared_revision is not None:
        return "team"
    return "task" if body.owner else "project"


def _teammate(stored: _Stored) -> Teammate | None:
    if stored.teammate and stored.shared_revision == stored.revision:
        return Teammate(stored.teammate, stored.worked_there, stored.tried_there)
    return None


def _is_confirmed(db: sqlite3.Connection, number: int) -> bool:
    return db.execute(f"SELECT {IS_CONFIRMED.format('?')}", (number,)).fetchone()[0]


def _is_stable(sources: list[_Source], revised_at: float) -> bool:
    """Has it held in two conversations since its text changed, or a source went against it?"""
    upsets = (s.broken_at or s.at for s in sources if s.broken_at or not s.worked)
    since = max([revised_at, *upsets])
    held_in = {s.conversation for s in sources if s.evidence == "tool_success" and s.at > since}
    return len(held_in) > 1
