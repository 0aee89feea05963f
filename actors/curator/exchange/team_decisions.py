"""Carry out here what a teammate has decided: the state, the text, the twins and the history."""

from functools import partial

from msgspec.structs import replace

from ....protocol.errors import HardwonError
from ....protocol.exchange import Arrival, Change, Copy, InstallSkill
from ....protocol.governance import Changes, Govern, Proposal
from ....protocol.identity import fingerprint_of, overlap, setting_of
from ....protocol.memory import Body, Draft, Memory, Source, State
from ....protocol.text import digest
from ....storage import bans, cases, copies, curation, erasure, history, memories, proposals, skills
from ....storage import skill_files as files
from ....storage.statements import Statement
from ... import triggers
from .. import admission, decisions
from ..context import Plan, RequestContext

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
    twins = _twins(context, memory, arrival.digested.essence)
    return [
        *_settle(context, memory, [draft.body], arrival.fingerprint, twins),
        *_on_record(context, memory, arrival, change, change.state),
        *_for_twins(context, twins, memory, "active"),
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
    twins = _twins(context, old, memories.essence(context.db, old))
    statements = _put(context, old, new, twins, source)
    done = "revised" if is_revised and change.state == "active" else _action(old, change)
    theirs = _as_at_the_hub(new, copy)
    statements += _on_record(context, theirs, arrival, change, done)
    if new != theirs:
        statements.append(_kept(context, new, arrival))
    if is_revised:
        statements.append(proposals.carry_conflicts_over(new.id, new.revision))
    return statements + _for_twins(context, twins, new, old.state)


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


def restore_own_skill(
    context: RequestContext, proposal: Proposal, request_id: str
) -> list[Statement]:
    """It has passed its gate here before."""
    old = memories.as_stored(context.db, proposal.request.id)
    if old.state != "active" or old.revision != proposal.request.revision:
        raise HardwonError(f"{old.id} was changed meanwhile. See `hardwon show {old.id}`.")
    body = memories.bodies(context.db, old.id)[proposal.restores - 1]
    new = replace(old, body=body, revision=old.revision + 1, hold=None)
    source = Source(label=f"version {new.revision}", evidence="reported", at=context.now)
    decision = context.decision(new, "revised", f"As proposed in {proposal.id}.")
    return [*_put(context, old, new, [], source), history.append(decision, request_id, "")]


def install(context: RequestContext, request: InstallSkill) -> Plan:
    skill = memories.get(context.db, context.project, request.id)
    name, request_id = skill.body.title, digest(request.id, str(request.revision), "installed")
    answer = partial(history.receipt, request_id=request_id)
    if skill.tier != "skill" or skill.state != "active" or skill.revision != request.revision:
        raise HardwonError(f"{skill.id} was changed meanwhile. Look at it again.")
    rival = skills.current(context.db, context.project, name)
    if rival and rival.id != skill.id and rival.state in ("active", "disputed"):
        raise HardwonError(
            f"This project has another skill named {name}. "
            f"Let that give way first: `hardwon supersede {rival.id} --by {skill.id}`."
        )
    statements = [
        curation.save(replace(skill, hold=None)),
        files.add(context.project, skill.id, request.checkout, request.folders, name),
    ]
    if not history.receipt(context.db, request_id):
        statements.append(history.append(context.decision(skill, "approved", ""), request_id, ""))
    return Plan(statements, answer)


def _put(
    context: RequestContext,
    old: Memory,
    new: Memory,
    twins: list[Memory],
    source: Source | None = None,
) -> list[Statement]:
    db, project = context.db, context.project
    bodies, fingerprint = memories.bodies(db, old.id), memories.fingerprint(db, old)
    statements: list[Statement] = []
    if new.revision != old.revision and source:
        bodies.append(new.body)
        if not new.body.fix and new.tier != "skill":
            is_taken = memories.known_as(db, project, fingerprint := fingerprint_of(new.body))
            fingerprint = digest(old.id) if is_taken else fingerprint
        keys = triggers.of_rule(new.body)
        statements = curation.revise(project, old, new.body, fingerprint, keys, source.at)
        if not new.body.fix:  # The sources of a fix are the times that it was tried.
            statements += [
                curation.save(replace(new, state="active")),  # A revoked one gains no source.
                curation.add_sources(project, [(fingerprint, source)]),
            ]
    return statements + _settle(context, new, bodies, fingerprint, twins)


def _settle(
    context: RequestContext, new: Memory, bodies: list[Body], fingerprint: str, twins: list[Memory]
) -> list[Statement]:
    has_heir = new.state == "superseded" and any(twin.state == "active" for twin in twins)
    banned = () if has_heir else admission.bans_of(new, bodies, fingerprint)
    return [
        curation.save(new),
        *bans.replace(context.project, new.id, banned),
        *[cases.settle_disputes(new.id)] * (new.state != "disputed"),
        *[erasure.order(new.id)] * (new.state == "forgotten"),
    ]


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


def _twins(context: RequestContext, memory: Memory, essence: str) -> list[Memory]:
    setting = setting_of(memory.body, memory.fault)
    return [
        twin
        for twin in memories.with_essence(context.db, context.project, essence)
        if twin.id != memory.id
        and "skill" not in (twin.body.kind, memory.body.kind)
        and overlap(setting_of(twin.body, twin.fault), setting)
    ]


def _for_twins(
    context: RequestContext, twins: list[Memory], new: Memory, before: State
) -> list[Statement]:
    """What is decided about some words holds for each memory here that has them."""
    statements: list[Statement] = []
    for twin in twins if new.state != before else ():
        is_shared = bool(copies.find(context.db, "team", twin.id))
        if state := _state_of_twin(twin.state, is_shared, before, new.state):
            changed, action = replace(twin, state=state), "restored" if state == "active" else state
            decision = context.decision(changed, action, f"It says the same as {new.id}.")
            statements += _put(context, twin, changed, [])
            statements.append(history.append(replace(decision, by="hardwon"), f"{new.id} twin", ""))
    return statements


def _state_of_twin(twin: State, is_shared: bool, before: State, now: State) -> State | None:
    match now:
        case "forgotten" if is_shared and twin != "forgotten":
            return now
        case "revoked" | "forgotten" if twin not in ("revoked", "forgotten"):
            return "revoked"  # No teammate erases what was never the team's.
        case "disputed" if twin == "active":
            return now
        # A shared one comes back by a change of its own, or two members could take turns for ever.
        case "active" if twin == before in ("disputed", "revoked") and not is_shared:
            return now
        case _:
            return None
