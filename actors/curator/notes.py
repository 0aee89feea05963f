"""Notes that a person or an agent wrote, as memories."""

import sqlite3

from msgspec.structs import replace

from ...protocol.errors import HardwonError, for_people_only
from ...protocol.identity import fingerprint_of, opening_words
from ...protocol.memory import ARCHIVE_KINDS, EVERYWHERE, WORK_KINDS, Body, Draft, Origin, Source
from ...protocol.messages import AddNotes, Note, NotesAdded
from ...protocol.paths import in_checkout, join
from ...protocol.skill_text import is_name
from ...protocol.text import one_line
from ...storage import bans, curation, history, memories
from ...storage.statements import Statement
from .. import triggers
from ..faults.excerpt import excerpt
from ..faults.log import lines_of
from ..faults.signature import fault_in
from . import admission, returning
from .desk import Desk, Plan

LONGEST_TITLE = 200
_KEPT_ERROR = 2_000
_TEXTS = (
    "title",
    "text",
    "error",
    "conditions",
    "limits",
    "on",
    "command",
    "tool",
    "version",
    "error_code",
    "environment",
    "words",
)


def add_notes(desk: Desk, request: AddNotes) -> Plan:
    if request.everywhere:
        for_people_only(desk.by, "store a note for all projects")
    project = EVERYWHERE if request.everywhere else desk.project
    origin: Origin = "agent" if desk.by != "person" else "import" if request.file else "person"
    (label,) = desk.clean(f"{origin} {request.file}")
    source = Source(
        label=label, evidence="model_reported" if origin == "agent" else "reported", at=desk.now
    )
    drafts = {note.key: _draft(desk, note, origin, source) for note in request.notes}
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
    statements = curation.add(project, distinct)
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
        unsigned = [n.key for n in request.notes if n.error and not drafts[n.key].fault]
        return NotesAdded(ids=ids, without_signature=unsigned, withheld=withheld)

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


def anchors(desk: Desk, files: dict[str, str]) -> dict[str, str]:
    top = desk.place.checkout
    if any("\0" in path or not path for path in files):
        raise HardwonError("A file of a note has no valid name.")
    return {in_checkout(join(top, path), top): hash_ for path, hash_ in files.items()}


def _draft(desk: Desk, note: Note, origin: Origin, source: Source) -> Draft:
    given = {name: text for name in _TEXTS if (text := getattr(note, name))}
    texts = dict(zip(given, desk.clean(*given.values()), strict=True))
    title, text, error = (texts.pop(name, "") for name in ("title", "text", "error"))
    if note.kind == "skill" and not is_name(title):
        raise HardwonError(f"The title of a skill is a name like add-language, not {title[:80]!r}.")
    fault = fault_in(lines_of(error)) if error else None
    body = replace(
        Body(
            kind="note" if note.kind == "fix" else note.kind,
            title=one_line(title, LONGEST_TITLE) or opening_words(text),
            conclusion=text,
            error=excerpt(error, _KEPT_ERROR, fault.line[:60] if fault else ""),
            files=anchors(desk, note.files),
            category=note.category,
        ),
        **texts,
    )
    is_a_record = body.kind in (*WORK_KINDS, *ARCHIVE_KINDS) and body.kind != "rule"
    return Draft(
        fingerprint=fingerprint_of(body),
        tier="candidate"
        if origin == "agent" or note.waits or note.kind == "skill"
        else "work"
        if is_a_record
        else "knowledge",
        origin=origin,
        body=body,
        fault=None if is_a_record else note.signature or (fault and fault.key),
        triggers=frozenset(
            triggers.of_rule(body) if not is_a_record or body.kind == "order" else ()
        ),
        source=source,
    )
