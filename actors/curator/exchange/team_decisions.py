"""Carry out here what a teammate has decided, and put it on record."""

from msgspec.structs import replace

from ....protocol.exchange import Arrival, Change, Copy
from ....protocol.governance import Changes, Govern, Proposal
from ....protocol.memory import Draft, Memory, Source
from ....protocol.text import digest
from ....storage import curation, history, memories, proposals
from ....storage.statements import Statement
from .. import decisions
from ..context import RequestContext
from .storing import put, settle
from .twins import follow, twins_of

_EDITED = ("title", "conclusion", "conditions", "limits", "on", "files")


def upon_arrival(
    context: RequestContext, draft: Draft, arrival: Arrival, change: Change
) -> list[Statement]:
    """For one that is new here, but is withdrawn already or has an end."""
    assert arrival.digested
    memory = Memory(
        id=change.id,
        tier=draft.tier,
        state=change.state,
        origin="teammate",
        scope="team",
        revision=1,
        hold=draft.hold,
        body=draft.body,
        fault=draft.fault,
        expires_at=change.expires_at,
        evidence="reported",
        worked=1,
        tried=1,
        last_at=change.made_at,
        last_host="",
    )
    if change.state == "active":
        return [curation.save(memory)]
    twins = twins_of(context, memory, arrival.digested.essence)
    return [
        *settle(context, memory, [draft.body], arrival.fingerprint, twins),
        *_on_record(context, memory, arrival, change, change.state),
        *follow(context, twins, memory, "active"),
    ]


def upon_change(
    context: RequestContext,
    old: Memory,
    new: Memory,
    arrival: Arrival,
    copy: Copy,
    source: Source | None,
) -> list[Statement]:
    change = arrival.change
    assert change
    if old.state == "forgotten":  # If the hub has lost that, it is told again.
        return [_kept(context, old, arrival)] * (change.state != "forgotten")
    is_revised = new.revision != old.revision
    twins = twins_of(context, old, memories.essence(context.db, old))
    statements = put(context, old, new, twins, source)
    done = "revised" if is_revised and change.state == "active" else _action(old, change)
    theirs = _as_at_the_hub(new, copy)
    statements += _on_record(context, theirs, arrival, change, done)
    if new != theirs:
        statements.append(_kept(context, new, arrival))
    if is_revised:
        statements.append(proposals.carry_conflicts_over(new.id, new.revision))
    return statements + follow(context, twins, new, old.state)


def against_an_older(
    context: RequestContext, ours: Memory, arrival: Arrival, copy: Copy
) -> list[Statement]:
    """A teammate has given a restored hub a state that was left behind here."""
    return [_kept(context, ours, arrival)] if ours != _as_at_the_hub(ours, copy) else []


def _as_at_the_hub(ours: Memory, copy: Copy) -> Memory:
    revision = copy.revision or ours.revision
    return replace(
        ours, state=copy.state, revision=revision, tier=copy.tier, expires_at=copy.expires_at
    )


def _kept(context: RequestContext, ours: Memory, arrival: Arrival) -> Statement:
    """With an entry of its own, what stands here is a change that the others have not seen."""
    kept = context.decision(ours, "kept", f"{arrival.author} had not seen what was decided here.")
    return history.append(replace(kept, by="hardwon"), _request(arrival), "")


def conflict(context: RequestContext, ours: Memory, new: Memory, arrival: Arrival) -> Statement:
    """The edit that was made here waits in `hardwon review`."""
    own = {n: text for n in _EDITED if (text := getattr(ours.body, n)) != getattr(new.body, n)}
    reason = (
        f"Conflict: it was edited here and by {arrival.written_by} at once. Their text stands. "
        "Approve to put yours in its place, or reject to keep theirs."
    )
    request = Govern(
        id=new.id, action="revise", reason=reason, revision=new.revision, changes=Changes(**own)
    )
    id_ = f"p_{digest(new.id, str(ours.revision), 'conflict')[:12]}"
    proposal = Proposal(
        id=id_, at=context.now, by="person", request=request, restores=ours.revision
    )
    return proposals.save(context.project, proposal)


def _on_record(
    context: RequestContext, memory: Memory, arrival: Arrival, change: Change, action: str
) -> list[Statement]:
    context = RequestContext(
        context.db, context.redactor, context.place, "teammate", "", change.made_at
    )
    reason = f"{arrival.author}: {change.reason}" if change.reason else arrival.author
    request = Govern(request_id=_request(arrival), id=memory.id, action="dispute", reason=reason)
    return [
        history.append(context.decision(memory, action, reason), request.request_id, ""),
        *(decisions.counterexample(context, memory, request) if action == "disputed" else ()),
    ]


def _request(arrival: Arrival) -> str:
    return f"team {arrival.position}"


def _action(old: Memory, change: Change) -> str:
    if change.state != "active":
        return change.state
    return {"active": "updated", "disputed": "dispute dismissed"}.get(old.state, "restored")
