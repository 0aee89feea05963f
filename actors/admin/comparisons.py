"""The knowledge that a packet's evidence is to be compared with."""

import sqlite3
from collections.abc import Iterator, Sequence

from ...protocol import cards
from ...protocol.language.words import words_of
from ...protocol.memory import Memory
from ...protocol.packets import EvidenceItem, Known, Provenance
from ...protocol.text import one_line
from ...storage import journal, loading, memories, search
from ..prompts.subjects import rivals_of, subject_of
from .packing import cost_of

_FOR_EACH, _LONGEST = 4, 600


def knowledge_for(
    db: sqlite3.Connection,
    project: int,
    disputed: Sequence[str],
    evidence: tuple[list[EvidenceItem], list[Provenance]],
    room: int,
) -> list[Known]:
    """The nearest first. Personal lessons are not the project's to send."""
    chosen: dict[str, Known] = {}
    for memory in _related(db, project, disputed, *evidence):
        if memory.id in chosen or memory.scope == "everywhere" or memory.state == "forgotten":
            continue
        is_unconfirmed = (memory.tier, memory.state) == ("candidate", "active")
        known = Known(
            id=memory.id,
            revision=memory.revision,
            state="unconfirmed" if is_unconfirmed else memory.state,
            text=one_line(cards.content(memory.body), _LONGEST),
        )
        if (room := room - cost_of(known)) < 0:
            break
        chosen[memory.id] = known
    return list(chosen.values())


def _related(
    db: sqlite3.Connection,
    project: int,
    disputed: Sequence[str],
    items: list[EvidenceItem],
    origins: list[Provenance],
) -> Iterator[Memory]:
    yield from (memories.get(db, project, id_) for id_ in disputed)
    for kind in ("report", "user", "document"):
        yield from _sharing_words(db, project, [e.text for e in items if e.kind == kind])
    for event in journal.read(db, [origin.event for origin in origins]):
        if fault := event.fault:
            yield from memories.notes_for(db, project, fault.key)
            # A fix made of edits is in the evidence already, and is what wants a lesson.
            yield from (m for m in memories.fixes_for(db, project, fault.key) if not m.hold)
    yield from _sharing_words(db, project, [e.text for e in items if e.kind == "agent"])


def _sharing_words(db: sqlite3.Connection, project: int, texts: list[str]) -> Iterator[Memory]:
    for text in texts:
        terms = [word.term for word in words_of(text) if word.form != "generic"]
        for each in (terms, sorted(rivals_of(subject_of(text)))):
            yield from loading.load(db, [(n,) for n in search.likely(db, project, each, _FOR_EACH)])
