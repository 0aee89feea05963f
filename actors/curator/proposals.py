"""An admin may propose a revision or a revocation. Only a person carries one out."""

from functools import partial

from msgspec import json
from msgspec.structs import replace

from ...protocol.errors import HardwonError, for_people_only
from ...protocol.governance import Govern, Proposal, Propose
from ...protocol.text import digest
from ...storage import history, memories, proposals
from . import decisions, life_cycle, revisions
from .context import Plan, RequestContext
from .lessons import evidence


def propose(context: RequestContext, message: Propose) -> Plan:
    request = decisions.cleaned(context, message.request)
    memory = memories.get(context.db, context.project, request.id)
    if request.action not in ("revise", "revoke") or not request.reason or not request.revision:
        raise HardwonError("A proposal is to revise or to revoke a revision, and gives a reason.")
    life_cycle.after(memory, request, context.now)
    is_idle = revisions.changed_body(context, memory, request.changes) == memory.body
    if request.action == "revise" and is_idle:
        raise HardwonError("That revision would change nothing.")
    evidence.cited(context.db, context.project, message.events)
    id_ = f"p_{digest(str(context.project), json.encode([request, message.events]).decode())[:12]}"
    if known := proposals.find(context.db, context.project, id_):
        return Plan([], lambda _: known)
    proposal = Proposal(
        id=id_, at=context.now, by=context.by, request=request, events=message.events
    )
    return Plan([proposals.save(context.project, proposal)], lambda _: proposal)


def decide(context: RequestContext, request: Govern) -> Plan:
    for_people_only(context.by, "decide on a proposal")
    if request.action not in ("approve", "reject", "defer"):
        raise HardwonError(f"{request.id} is a proposal: approve, reject or defer it.")
    proposal = proposals.get(context.db, context.project, request.id)
    state = life_cycle.STEPS[request.action].done
    request_id = f"{proposal.id} {state}"
    answer = partial(history.receipt, request_id=request_id)
    if proposal.state == state:
        return Plan([], answer)
    if proposal.state in ("approved", "rejected"):
        raise HardwonError(f"{proposal.id} was {proposal.state} already.")
    saved = proposals.save(context.project, replace(proposal, state=state))
    memory = memories.get(context.db, context.project, proposal.request.id)
    if request.action == "approve" and proposal.restores and memory.tier == "skill":
        from .exchange.skills import restore_own_skill  # Here, because most have no team.

        return Plan([*restore_own_skill(context, proposal, request_id), saved], answer)
    if request.action == "approve":
        reason = request.reason or f"As proposed in {proposal.id}."
        asked = replace(proposal.request, request_id=request_id, reason=reason)
        return Plan([*decisions.decide(context, asked).statements, saved], answer)
    reason = decisions.cleaned(context, request).reason
    decision = context.decision(memory, f"proposal {proposal.id} {state}", reason)
    return Plan([history.append(decision, request_id, ""), saved], answer)
