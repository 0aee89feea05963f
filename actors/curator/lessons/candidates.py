"""A lesson that was drawn from a case, on its way to a person's review."""

import sqlite3
from collections.abc import Sequence

from msgspec.structs import replace

from ....protocol.cases import SubmitCandidate, Submitted
from ....protocol.errors import HardwonError
from ....protocol.events import Event, Ran
from ....protocol.identity import fingerprint_of
from ....protocol.memory import LONGEST_TITLE, Body, Draft, Evidence, Source
from ....protocol.text import one_line
from ....storage import cases, curation, memories
from ... import triggers
from .. import admission
from ..context import Plan, RequestContext
from . import evidence

_TEXTS = (
    "title",
    "conclusion",
    "conditions",
    "limits",
    "tool",
    "version",
    "error_code",
    "environment",
    "words",
)


def submit(context: RequestContext, request: SubmitCandidate) -> Plan:
    case = cases.get(context.db, context.project, request.case)
    if request.case_revision not in (None, case.revision):
        raise HardwonError(
            f"{case.id} has new evidence, at revision {case.revision}. Read it again."
        )
    file = cases.file_of(context.db, case)
    events = evidence.cited(context.db, context.project, request.events)
    if not events and not any(entry.text for entry in file.entries):
        raise HardwonError("Cite the events that the candidate rests on.")
    if why := evidence.why_unsupported(context.db, request.evidence, events, file):
        raise HardwonError(f"The citations do not support `{request.evidence}`: {why}.")
    draft = draft_of(context, f"case {case.id}", request.body, request.evidence, events)
    settled = cases.settle(context.project, {case.id: case.revision})
    if known := admission.echoed(context.db, context.project, draft):
        submitted = Submitted(id=known.id, state=known.state, is_published=True)
        return Plan([settled], lambda _: submitted)

    def answer(db: sqlite3.Connection) -> Submitted:
        stored = memories.just_added(db, context.project, draft.fingerprint)
        return Submitted(id=stored.id, state=stored.state, is_published=False)

    return Plan([*curation.add(context.project, [draft]), settled], answer)


def draft_of(
    context: RequestContext,
    label: str,
    given: Body,
    level: Evidence,
    events: Sequence[Event],
    files: dict[str, str] | None = None,
) -> Draft:
    """Raises HardwonError if the same was withdrawn."""
    body, fault = replace(_cleaned(context, given), files=files or {}), None
    failure = next((event for event in reversed(events) if event.fault), None)
    if body.kind == "solution" and failure and failure.fault and isinstance(failure.activity, Ran):
        body = replace(body, command=failure.activity.command, error=failure.fault.line)
        fault = failure.fault.key
    last = events[-1] if events else None
    draft = Draft(
        fingerprint=fingerprint_of(body),
        tier="candidate",
        origin="admin",
        body=body,
        fault=fault,
        triggers=frozenset(triggers.of_rule(body)),
        source=Source(
            label=label,
            evidence=level,
            at=last.at if last else context.now,
            host=last.host if last else "",
            conversation=last.conversation if last else "",
            events=tuple(event.seq for event in events),
        ),
    )
    if why := admission.why_withheld(context.db, context.project, draft):
        raise HardwonError(why)
    return draft


def _cleaned(context: RequestContext, given: Body) -> Body:
    """Only the fields of a candidate are taken over."""
    texts = dict(
        zip(_TEXTS, context.clean(*(getattr(given, name) for name in _TEXTS)), strict=True)
    )
    if not (texts["title"] and texts["conclusion"]):
        raise HardwonError("A candidate needs a title and a conclusion.")
    texts["title"] = one_line(texts["title"], LONGEST_TITLE)
    return replace(Body(kind=given.kind, category=given.category, title=""), **texts)
