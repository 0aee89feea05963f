"""Writing memories. Each of these is safe to repeat."""

import base64
import os
from collections.abc import Sequence

from msgspec import json

from ..protocol.memory import Draft, Source
from . import search
from .database import Statement

# A person's own note also publishes the same words from an agent.
_ADD_MEMORY = """
INSERT INTO memories (id, project, fingerprint, tier, kind, origin, fault, hold)
VALUES (?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (project, fingerprint) DO UPDATE SET tier = excluded.tier, origin = excluded.origin
WHERE tier = 'candidate'
"""
_ADD_REVISION = "INSERT INTO revisions SELECT number, 1, ? FROM memories WHERE id = ?"
_ADD_TRIGGER = "INSERT INTO triggers SELECT project, ?, number FROM memories WHERE id = ?"
_ADD_HISTORY = "INSERT INTO history SELECT number, ?, ?, ? FROM memories WHERE id = ?"
# An occasion is reported again when its command passes at last, with more to show for it.
_ADD_SOURCE = """
INSERT INTO sources SELECT number, ?, ?, ?, ?, ?, ?, ? FROM memories
WHERE project = ? AND fingerprint = ?
ON CONFLICT DO UPDATE
SET evidence = excluded.evidence, events = excluded.events, worked = excluded.worked
WHERE evidence != 'tool_success' OR NOT worked
"""


def _new_id() -> str:
    return "m_" + base64.b32hexencode(os.urandom(10)).decode().lower()[:12]


def add(project: int, drafts: Sequence[Draft]) -> list[Statement]:
    """Store new content as a memory; known content only gains a source."""
    # The id of a draft whose content is known is never stored, so what selects by it is skipped.
    new = [(_new_id(), draft) for draft in drafts]
    return [
        Statement(
            _ADD_MEMORY,
            [
                (id_, project, d.fingerprint, d.tier, d.body.kind, d.origin, d.fault, d.hold)
                for id_, d in new
            ],
        ),
        Statement(_ADD_REVISION, [(json.encode(d.body).decode(), id_) for id_, d in new]),
        Statement(_ADD_HISTORY, [(d.source.at, d.origin, "created", id_) for id_, d in new]),
        search.index(project, new),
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


def approve(id_: str, at: float) -> list[Statement]:
    lift = (
        "UPDATE memories SET hold = NULL, tier = iif(tier = 'candidate', 'knowledge', tier)"
        " WHERE id = ?"
    )
    return [Statement(lift, [(id_,)]), Statement(_ADD_HISTORY, [(at, "person", "approved", id_)])]
