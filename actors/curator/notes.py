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
from .context import Plan, RequestContext

_AT_WORK_S = 60  # Since the last event.


def add_notes(context: RequestContext, request: AddNotes) -> Plan:
    if request.everywhere:
        for_people_only(context.by, "store a note for all projects")
    project = EVERYWHERE if request.everywhere else context.project
    origin: Origin = "agent" if context.by != "person" else "import" if request.file else "person"
    (label,) = context.clean(f"{origin} {request.file}")
    source = Source(
        label=label, evidence="model_reported" if origin == "agent" else "reported", at=context.now
    )
    checkout = context.place.checkout
    notes = request.ready + [
        note_bodies.ready(n, checkout, context.redactor) for n in request.notes
    ]
    drafts = {note.key: _draft(note, origin, source) for note in notes}
    withheld: dict[str, str] = {}
    echoed: dict[str, str] = {}
    # As a rule nothing was withdrawn and nothing waits, and then no note needs a look-up.
    has_bans, has_candidates = (
        bans.any_in(context.db, context.project),
        memories.any_candidate(context.db, project),
    )
    for key, draft in drafts.items():
        if has_bans and (why := admission.why_withheld(context.db, context.project, draft)):
            withheld[key] = why
        elif known := admission.echoed(context.db, context.project, draft):
            echoed[key] = known.id
    admitted = {k: draft for k, draft in drafts.items() if k not in withheld and k not in echoed}
    distinct = list({draft.fingerprint: draft for draft in admitted.values()}.values())
    digested = {note.fingerprint: note.digested for note in notes}
    statements = curation.add(project, distinct, [digested[d.fingerprint] for d in distinct])
    statements += returning.with_drafts(context, () if request.everywhere else distinct)
    for draft in distinct if has_candidates else ():
        statements += _publish(context, project, draft)

    def answer(db: sqlite3.Connection) -> NotesAdded:
        ids = dict(echoed)
        for key, draft in admitted.items():
            stored = memories.just_added(db, project, draft.fingerprint)
            if stored.state == "active":
                ids[key] = stored.id
            else:
                withheld[key] = admission.explain(*stored)
        unsigned = [note.key for note in notes if note.body.error and not note.fault]
        return NotesAdded(
            ids=ids,
            without_signature=unsigned,
            withheld=withheld,
            agents_are_at_work=context.now - journal.last_at(db) < _AT_WORK_S,
        )

    return Plan(statements, answer)


def _publish(context: RequestContext, project: int, draft: Draft) -> list[Statement]:
    """A person's own note also publishes the same words from an agent."""
    known = draft.tier == "knowledge" and memories.known_as(context.db, project, draft.fingerprint)
    if not known or (known.state != "active" and draft.origin != "person"):
        return []
    memory = memories.get(context.db, project, known.id)
    if memory.tier != "candidate" or memory.state == "expired":
        return []
    published = replace(memory, tier="knowledge", state="active", origin=draft.origin)
    decision = context.decision(published, "approved", "The same was stored as a note.")
    return [curation.save(published), history.append(decision, f"{memory.id} {context.now}", "")]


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
