"""What the curator makes of each of capture's findings."""

from dataclasses import replace
from typing import assert_never

from msgspec import structs

from ...protocol.findings import Finding, Learned, Missed, Observed
from ...protocol.governance import Govern
from ...storage import cases, curation, memories
from ...storage.statements import Statement
from . import admission, decisions, returning
from .desk import Desk


def effects_of(desk: Desk, finding: Finding) -> list[Statement]:
    match finding:
        case Learned(draft=draft):
            # A fix is known by its fingerprint, and while it is disputed it still gathers evidence.
            if not draft.body.fix and admission.why_withheld(desk.db, desk.project, draft):
                return []
            if admission.repeats_a_revoked_fix(desk.db, desk.project, draft):
                draft = structs.replace(draft, hold=draft.hold or "repeats a revoked fix")
            return curation.add(desk.project, [draft]) + returning.with_drafts(desk, [draft])
        case Missed():
            counted = curation.add_sources(desk.project, [(finding.fingerprint, finding.source)])
            return [counted, *_self_correction(desk, finding)]
        case Observed():
            return cases.extend(desk.project, finding.case, finding.entry)
        case _:
            assert_never(finding)


def _self_correction(desk: Desk, miss: Missed) -> list[Statement]:
    known = memories.known_as(desk.db, desk.project, miss.fingerprint)
    if not known or known[1] not in ("active", "disputed"):
        return []
    memory = memories.get(desk.db, desk.project, known[0])
    if any(source.label == miss.source.label for source in memories.sources(desk.db, memory)):
        return []
    failed = memory.tried + 1 - memory.worked
    if failed <= memory.worked:
        return []
    reason = f"The same failure followed its steps {failed} times, and it worked {memory.worked}."
    request = Govern(id=memory.id, action="dispute", reason=reason)
    desk = replace(desk, conversation=miss.source.conversation)
    return decisions.decide(desk, request, miss.source.events).statements
