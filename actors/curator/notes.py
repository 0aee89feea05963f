"""Notes that a person or an agent wrote, as memories."""

import sqlite3

from msgspec.structs import replace

from ...protocol.errors import for_people_only
from ...protocol.memory import EVERYWHERE, RECORD_KINDS, Draft, Origin, Source, Tier
from ...protocol.notes import AddNotes, NotesAdded, ReadyNote
from ...storage import bans, curation, history, journal, memories
from ...storage.statements import Statement
from .. import note_bodies
from . import admission, returning
from .desk import Desk, Plan

_AT_WORK_S = 60  # Since the last event.


def add_notes(desk: Desk, request: AddNotes) -> Plan:
    if request.everywhere:
        for_people_only(desk.by, "store a note for all projects")
    project = EVERYWHERE if request.everywhere else desk.project
    origin: Origin = "agent" if desk.by != "person" else "import" if request.file else "person"
    (label,) = desk.clean(f"{origin} {request.file}")
    source = Source(
        label=label, evidence="model_reported" if origin == "agent" else "reported", at=desk.now
    )
    checkout = desk.place.checkout
    notes = request.ready + [note_bodies.ready(n, checkout, desk.redactor) for n in request.notes]
    drafts = {note.key: _draft(note, origin, source) for note in notes}
    withheld: dict[str, str] = {}
    echoed: dict[str, str] = {}
    # As a rule nothing was withdrawn and nothing waits, and then no note needs a look-up.
    has_bans, has_candidates = (
        bans.any_in(desk.db, desk.project),
        memories.any_candidate(desk.db, project),
    )
    for key, draft in drafts.items():
        if has_bans and (why := admission.why_withheld(desk.db, desk.project, draft)):
            withheld[key] = why
        elif known := admission.echoed(desk.db, desk.project, draft):
            echoed[key] = known.id
    admitted = {k: draft for k, draft in drafts.items() if k not in withheld and k not in echoed}
    distinct = list({draft.fingerprint: draft for draft in admitted.values()}.values())
    digested = {note.fingerprint: note.digested for note in notes}
    statements = curation.add(project, distinct, [digested[d.fingerprint] for d in distinct])
    statements += returning.with_drafts(desk, () if request.everywhere else distinct)
    for draft in distinct if has_candidates else ():
        statements += _publish(desk, project, draft)

    def answer(db: sqlite3.Connection) -> NotesAdded:
        ids = dict(echoed)
        for key, draft in admitted.items():
            match memories.known_as(db, project, draft.fingerprint):
                case (id_, "active"):
                    ids[key] = id_
                case (id_, state):
                    withheld[key] = admission.explain(id_, state)
                case None:
                    raise AssertionError("it was just stored")
        unsigned = [note.key for note in notes if note.body.error and not note.fault]
        return NotesAdded(
            ids=ids,
            without_signature=unsigned,
            withheld=withheld,
            agents_are_at_work=desk.now - journal.last_at(db) < _AT_WORK_S,
        )

    return Plan(statements, answer)


def _publish(desk: Desk, project: int, draft: Draft) -> list[Statement]:
    """A person's own note also publishes the same words from an agent."""
    known = draft.tier == "knowledge" and memories.known_as(desk.db, project, draft.fingerprint)
    if not known or (known[1] != "active" and draft.origin != "person"):
        return []
    memory = memories.get(desk.db, project, known[0])
    if memory.tier != "candidate" or memory.state == "expired":
        return []
    published = replace(memory, tier="knowledge", state="active", origin=draft.origin)
    decision = desk.decision(published, "approved", "The same was stored as a note.")
    return [curation.save(published), history.append(decision, f"{memory.id} {desk.now}", "")]


def _draft(note: ReadyNote, origin: Origin, source: Source) -> Draft:
    tier: Tier = "work" if note.body.kind in RECORD_KINDS else "knowledge"
    return Draft(
        fingerprint=note.fingerprint,
        tier="candidate" if origin == "agent" or note.waits or note.body.kind == "skill" else tier,
        origin=origin,
        body=note.body,
        fault=note.fault,
        triggers=note.triggers,
        source=source,
    )
