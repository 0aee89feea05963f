"""An admin may propose a revision or a revocation. Only a person carries one out."""

from functools import partial

from msgspec import json
from msgspec.structs import replace

from ...protocol.errors import HardwonError, for_people_only
from ...protocol.governance import Govern, Proposal, Propose
from ...protocol.text import digest
from ...storage import history, memories, proposals
from . import decisions, evidence, life_cycle, revisions
from .desk import Desk, Plan


def propose(desk: Desk, message: Propose) -> Plan:
    request = decisions.cleaned(desk, message.request)
    memory = memories.get(desk.db, desk.project, request.id)
    if request.action not in ("revise", "revoke") or not request.reason or not request.revision:
        raise HardwonError("A proposal is to revise or to revoke a revision, and gives a reason.")
    life_cycle.after(memory, request, desk.now)
    is_idle = revisions.changed_body(desk, memory, request.changes) == memory.body
    if request.action == "revise" and is_idle:
        raise HardwonError("That revision would change nothing.")
    evidence.cited(desk.db, desk.project, message.events)
    id_ = f"p_{digest(str(desk.project), json.encode([request, message.events]).decode())[:12]}"
    if known := proposals.find(desk.db, desk.project, id_):
        return Plan([], lambda _: known)
    proposal = Proposal(id=id_, at=desk.now, by=desk.by, request=request, events=message.events)
    return Plan([proposals.save(desk.project, proposal)], lambda _: proposal)


def decide(desk: Desk, request: Govern) -> Plan:
    for_people_only(desk.by, "decide on a proposal")
    if request.action not in ("approve", "reject", "defer"):
        raise HardwonError(f"{request.id} is a proposal: approve, reject or defer it.")
    proposal = proposals.get(desk.db, desk.project, request.id)
    state = life_cycle.STEPS[request.action].done
    request_id = f"{proposal.id} {state}"
    answer = partial(history.receipt, request_id=request_id)
    if proposal.state == state:
        return Plan([], answer)
    if proposal.state in ("approved", "rejected"):
        raise HardwonError(f"{proposal.id} was {proposal.state} already.")
    saved = proposals.save(desk.project, replace(proposal, state=state))
    memory = memories.get(desk.db, desk.project, proposal.request.id)
    if request.action == "approve" and proposal.restores and memory.tier == "skill":
        from .team_decisions import restore_own_skill  # Here, because most have no team.

        return Plan([*restore_own_skill(desk, proposal, request_id), saved], answer)
    if request.action == "approve":
        reason = request.reason or f"As proposed in {proposal.id}."
        asked = replace(proposal.request, request_id=request_id, reason=reason)
        return Plan([*decisions.decide(desk, asked).statements, saved], answer)
    reason = decisions.cleaned(desk, request).reason
    decision = desk.decision(memory, f"proposal {proposal.id} {state}", reason)
    return Plan([history.append(decision, request_id, ""), saved], answer)
