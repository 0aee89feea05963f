"""Writing memories."""

import base64
import os
from collections.abc import Collection, Sequence

from msgspec import json

from ..protocol.identity import essence_of
from ..protocol.memory import Body, Digested, Draft, Memory, Source
from . import search
from .memories import NUMBER
from .statements import Statement

_ADD_MEMORY = """
INSERT INTO memories
(id, project, fingerprint, essence, tier, kind, origin, fault, hold, may_go_stale)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (project, fingerprint) DO NOTHING
"""
_ADD_REVISION = """
INSERT INTO revisions (memory, revision, body) SELECT number, revision, ? FROM memories WHERE id = ?
"""
_ADD_TRIGGER = "INSERT INTO triggers SELECT project, ?, number FROM memories WHERE id = ?"
_ADD_HISTORY = """
INSERT INTO history (memory, revision, state, at, author, conversation, action, reason)
SELECT number, 1, state, ?, ?, ?, 'created', '' FROM memories WHERE id = ?
"""
# An occasion is reported again when its command passes at last, with more to show for it.
_ADD_SOURCE = """
INSERT INTO sources SELECT number, ?, ?, ?, ?, ?, ?, ? FROM memories
WHERE project = ? AND fingerprint = ? AND state NOT IN ('revoked', 'forgotten')
ON CONFLICT DO UPDATE
SET evidence = excluded.evidence, events = excluded.events, worked = excluded.worked
WHERE evidence != 'tool_success' OR NOT worked
"""


def new_id() -> str:
    return "m_" + base64.b32hexencode(os.urandom(10)).decode().lower()[:12]


def digested(body: Body, fingerprint: str) -> Digested:
    return Digested(essence_of(body, fingerprint), search.terms_in(body))


def add(
    project: int, drafts: Sequence[Draft], ready: Sequence[Digested] = (), ids: Sequence[str] = ()
) -> list[Statement]:
    """Store new content as a memory; known content only gains a source. It is safe to repeat."""
    # The id of a draft whose content is known is never stored, so what selects by it is skipped.
    new = list(zip(ids or [new_id() for _ in drafts], drafts, strict=True))
    ready = ready or [digested(draft.body, draft.fingerprint) for draft in drafts]
    whole = list(zip(new, ready, strict=True))
    rows = [
        (
            *(id_, project, d.fingerprint, each.essence, d.tier, d.body.kind),
            *(d.origin, d.fault, d.hold, d.body.may_go_stale),
        )
        for (id_, d), each in whole
    ]
    terms: list[search.Entry] = [
        (id_, search.shelf_of(d.tier, d.body), each.terms) for (id_, d), each in whole
    ]
    return [
        Statement(_ADD_MEMORY, rows),
        Statement(_ADD_REVISION, [(json.encode(d.body).decode(), id_) for id_, d in new]),
        Statement(
            _ADD_HISTORY, [(d.source.at, d.origin, d.source.conversation, id_) for id_, d in new]
        ),
        search.index_terms(project, terms),
        Statement(_ADD_TRIGGER, [(key, id_) for id_, d in new for key in d.triggers]),
        add_sources(project, [(d.fingerprint, d.source) for d in drafts]),
    ]


def add_sources(project: int, sources: Sequence[tuple[str, Source]]) -> Statement:
    """Add each to the memory with that fingerprint, if there is one."""
    rows = [
        (
            *(s.label, s.evidence, s.at, s.worked, s.host, s.conversation),
            *(json.encode(s.events).decode(), project, fingerprint),
        )
        for fingerprint, s in sources
    ]
    return Statement(_ADD_SOURCE, rows)


def save(memory: Memory) -> Statement:
    """What a decision may change about a memory, apart from its text."""
    return Statement(
        "UPDATE memories SET state = ?, tier = ?, origin = ?, hold = ?, expires_at = ?"
        " WHERE id = ?",
        [(memory.state, memory.tier, memory.origin, memory.hold, memory.expires_at, memory.id)],
    )


def revise(
    project: int, old: Memory, body: Body, fingerprint: str, triggers: Collection[str], at: float
) -> list[Statement]:
    advance = (
        "UPDATE memories SET revision = revision + 1, fingerprint = ?,"
        " essence = iif(kind = 'fix', essence, ?), may_go_stale = ?, revised_at = ? WHERE id = ?"
    )
    essence = essence_of(body, fingerprint)
    return [
        Statement(advance, [(fingerprint, essence, body.may_go_stale, at, old.id)]),
        Statement(_ADD_REVISION, [(json.encode(body).decode(), old.id)]),
        search.unindex(project, [(old.id, old.tier, old.body)]),
        search.index(project, [(old.id, old.tier, body)]),
        Statement(
            f"DELETE FROM triggers WHERE project = ? AND memory = {NUMBER}", [(project, old.id)]
        ),
        Statement(_ADD_TRIGGER, [(key, old.id) for key in triggers]),
    ]
