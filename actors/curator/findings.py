"""What the curator makes of each of capture's findings."""

from dataclasses import replace
from typing import assert_never

from msgspec import structs

from ...protocol.findings import Finding, Learned, Missed, Observed
from ...protocol.governance import Govern
from ...storage import cases, curation, memories
from ...storage.statements import Statement
from . import admission, decisions, returning
from .context import RequestContext


def effects_of(context: RequestContext, finding: Finding) -> list[Statement]:
    match finding:
        case Learned(draft=draft):
            # A fix is known by its fingerprint, and while it is disputed it still gathers evidence.
            if not draft.body.fix and admission.why_withheld(context.db, context.project, draft):
                return []
            if admission.repeats_a_revoked_fix(context.db, context.project, draft):
                draft = structs.replace(draft, hold=draft.hold or "repeats a revoked fix")
            return curation.add(context.project, [draft]) + returning.with_drafts(context, [draft])
        case Missed():
            counted = curation.add_sources(context.project, [(finding.fingerprint, finding.source)])
            return [counted, *_self_correction(context, finding)]
        case Observed():
            return cases.extend(context.project, finding.case, finding.entry)
        case _:
            assert_never(finding)


def _self_correction(context: RequestContext, miss: Missed) -> list[Statement]:
    known = memories.known_as(context.db, context.project, miss.fingerprint)
    if not known or known.state not in ("active", "disputed"):
        return []
    memory = memories.get(context.db, context.project, known.id)
    if any(source.label == miss.source.label for source in memories.sources(context.db, memory)):
        return []
    failed = memory.tried + 1 - memory.worked
    if failed <= memory.worked:
        return []
    reason = f"The same failure followed its steps {failed} times, and it worked {memory.worked}."
    request = Govern(id=memory.id, action="dispute", reason=reason)
    context = replace(context, conversation=miss.source.conversation)
    return decisions.decide(context, request, miss.source.events).statements
