"""What the admin has drawn from a review, as memories. Filing the same again changes nothing."""

import sqlite3
from typing import assert_never

from msgspec.structs import replace

from ....protocol.admin import Ruling
from ....protocol.errors import HardwonError
from ....protocol.identity import essence_of, fingerprint_of, opening_words
from ....protocol.memory import Body, Draft, Evidence, Source
from ....protocol.packets import FileLesson, FileSummary, Filing, SettleCases
from ....storage import cases, curation, history, memories
from .. import admission
from ..context import Plan, RequestContext
from . import candidates, evidence, publishing


def file(context: RequestContext, filing: Filing) -> Plan:
    match filing:
        case FileLesson():
            return _lesson(context, filing)
        case FileSummary():
            return _summary(context, filing)
        case SettleCases():
            return Plan([cases.settle(context.project, filing.revisions)], lambda _: None)
        case _:
            assert_never(filing)


def _lesson(context: RequestContext, lesson: FileLesson) -> Plan:
    events = evidence.cited(context.db, context.project, lesson.events)
    documents = [memories.get(context.db, context.project, id_) for id_ in lesson.documents]
    if gone := next((each for each in documents if each.state != "active"), None):
        raise HardwonError(f"{gone.id} is {gone.state}, and supports nothing.")
    level: Evidence = "reported" if documents else "model_reported"
    if lesson.case.startswith("c_"):
        case = cases.file_of(context.db, cases.get(context.db, context.project, lesson.case))
        # That some command passed says nothing of a fact.
        claims: list[Evidence] = ["tool_success"] * (lesson.body.kind == "solution")
        for claim in (*claims, "reported"):
            if not evidence.why_unsupported(context.db, claim, events, case):
                level = claim
                break
    files = {path: hash_ for each in documents for path, hash_ in each.body.files.items()}
    label = f"review of {lesson.case}"
    draft = candidates.draft_of(context, label, lesson.body, level, events, files)
    request = f"{lesson.packet} {draft.fingerprint}"
    if history.receipt(context.db, request):
        return Plan([], lambda db: _ruling(db, request))
    essence = essence_of(draft.body, draft.fingerprint)
    known = admission.echoed(context.db, context.project, draft)
    if (
        same := known.id
        if known
        else memories.candidate_saying(context.db, context.project, essence)
    ):
        return Plan([], lambda _: Ruling("known", same))
    if stored := memories.known_as(context.db, context.project, draft.fingerprint):
        return Plan([], lambda _: Ruling("known", stored.id))
    doubt = lesson.doubt or publishing.why_it_waits(context, draft, events, documents)
    draft = replace(draft, tier="candidate" if doubt else "knowledge")
    action = "left for a person" if doubt else "published"
    statements = [
        *curation.add(context.project, [draft]),
        history.of_new(context.project, draft.fingerprint, context.now, action, doubt, request),
    ]
    return Plan(statements, lambda db: _ruling(db, request))


def _ruling(db: sqlite3.Connection, request: str) -> Ruling:
    receipt = history.receipt(db, request)
    assert receipt
    return Ruling("waits" if receipt.reason else "published", receipt.id, receipt.reason)


def _summary(context: RequestContext, summary: FileSummary) -> Plan:
    case = cases.get(context.db, context.project, summary.case)
    (text,) = context.clean(summary.text)
    body = Body(kind="summary", title=opening_words(text), conclusion=text)
    source = Source(
        label=f"review of {case.id}",
        evidence="model_reported",
        at=case.at,
        host=case.conversation.partition(":")[0],
        conversation=case.conversation,
    )
    draft = Draft(
        fingerprint=fingerprint_of(body),
        tier="work",
        origin="admin",
        body=body,
        fault=None,
        source=source,
    )
    if why := admission.why_withheld(context.db, context.project, draft):
        raise HardwonError(why)

    def answer(db: sqlite3.Connection) -> Ruling:
        stored = memories.just_added(db, context.project, draft.fingerprint)
        return Ruling("summarised", stored.id)

    return Plan(curation.add(context.project, [draft]), answer)
