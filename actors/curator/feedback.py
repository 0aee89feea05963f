"""What an agent reports: a finding for a case, or a counterexample to what it was shown."""

import sqlite3

from ...protocol.cases import Case, Entry, Feedback, Reported, case_id
from ...protocol.errors import NOT_HINTED, UNKNOWN_CONVERSATION, HardwonError
from ...protocol.governance import Govern
from ...protocol.identity import claim_of
from ...protocol.text import one_line
from ...storage import cases, journal, memories, showings
from . import decisions
from .context import Plan, RequestContext

_LAST_EVENTS = 8  # An agent knows no event's number, so its last steps stand as its evidence.


def take(context: RequestContext, feedback: Feedback) -> Plan:
    (text,) = context.clean(feedback.text)
    if not text:
        raise HardwonError("Say what you observed.")
    recent = journal.latest(context.db, context.conversation, ("command", "edit"), _LAST_EVENTS)
    cited = tuple(event.seq for event in recent if event.place.project == context.project)
    case = cases.get(context.db, context.project, feedback.case) if feedback.case else None
    if feedback.kind != "finding" or (case and case.memory):
        return _dispute(context, feedback, feedback.memory or (case.memory if case else ""), cited)
    claim = claim_of(text)
    case = case or Case(
        id=case_id(context.project, claim), kind="finding", title=one_line(text, 100)
    )
    entry = Entry(
        label=f"{context.conversation} {claim}",
        at=context.now,
        by=context.by,
        conversation=context.conversation,
        text=text,
        events=cited,
    )
    statements = cases.extend(context.project, case, entry)
    return Plan(statements, lambda db: Reported(case=cases.get(db, context.project, case.id)))


def _dispute(
    context: RequestContext, feedback: Feedback, memory: str, cited: tuple[int, ...]
) -> Plan:
    if not memory:
        raise HardwonError("A counterexample needs the id of the memory that it is to.")
    shown = showings.of_memory(context.db, context.conversation, memory)
    if feedback.kind == "bad hint" and not any(showing.form == "hint" for showing in shown):
        raise HardwonError(NOT_HINTED if context.conversation else UNKNOWN_CONVERSATION)
    revision = feedback.revision or (shown[0].revision if shown else None)
    request = Govern(id=memory, action="dispute", reason=feedback.text, revision=revision)

    def answer(db: sqlite3.Connection) -> Reported:
        now = memories.get(db, context.project, memory)
        id_ = case_id(context.project, memory, str(revision or now.revision))
        return Reported(case=cases.get(db, context.project, id_), state=now.state)

    return Plan(decisions.decide(context, request, cited).statements, answer)
