"""Carry out one decision about a memory: its state, its twins, its bans and its receipt."""

from functools import partial

from msgspec import json
from msgspec.structs import replace

from ...protocol.cases import Case, Entry, case_id
from ...protocol.errors import HardwonError, for_people_only
from ...protocol.governance import Action, Govern
from ...protocol.identity import claim_of
from ...protocol.memory import Memory
from ...protocol.messages import Routed
from ...protocol.text import date, digest
from ...storage import bans, cases, curation, erasure, history, memories, skills
from ...storage.statements import Statement
from .. import binding
from . import admission, life_cycle, revisions
from .context import Plan, RequestContext

LONGEST_REASON = 4_000

# What is decided about some words holds for each memory that has them.
_WITH_TWINS: tuple[Action, ...] = ("dispute", "dismiss", "revoke", "restore", "supersede", "forget")


def decide(context: RequestContext, request: Govern, cited: tuple[int, ...] = ()) -> Plan:
    """`cited` are the events that a dispute rests on."""
    if request.action != "dispute":
        for_people_only(context.by, f"{request.action} a memory")
    memory = memories.get(context.db, context.project, request.id)
    if context.by == "agent":
        asker = Routed(place=context.place, by=context.by, conversation=context.conversation)
        binding.check_may_read(context.db, asker, memory)
    request = cleaned(context, request)
    asked = digest(
        context.by, context.conversation, json.encode(replace(request, request_id="")).decode()
    )
    if context.by != "person":
        # The same words from the same conversation are no new evidence, whatever came between.
        said = (memory.id, str(memory.revision), context.conversation, claim_of(request.reason))
        request = replace(request, request_id=digest(context.by, *said))
    for earlier in (request.request_id, history.last_request_if(context.db, memory.id, asked)):
        if earlier and history.receipt(context.db, earlier):
            return Plan([], partial(history.receipt, request_id=earlier))
    if request.action == "supersede":
        _check_successor(context, memory, request.successor)
    statements = _apply(context, memory, request, asked, cited)
    for twin, for_twin in _twins(context, memory, request):
        statements += _apply(context, twin, for_twin, asked, cited)
    return Plan(statements, partial(history.receipt, request_id=request.request_id))


def cleaned(context: RequestContext, request: Govern) -> Govern:
    if len(request.reason) > LONGEST_REASON:
        raise HardwonError(f"The reason is longer than {LONGEST_REASON:,} characters. Shorten it.")
    (reason,) = context.clean(request.reason)
    return replace(request, reason=reason, changes=revisions.cleaned(context, request.changes))


def _twins(context: RequestContext, memory: Memory, request: Govern) -> list[tuple[Memory, Govern]]:
    request = replace(request, revision=None)
    if memory.body.kind == "skill":
        return [(each, request) for each in _erased_with(context, memory, request)]
    if request.action == "revise":
        text = revisions.changed_body(context, memory, request.changes).conclusion
        if claim_of(text) != claim_of(memory.body.conclusion):
            request = replace(request, action="supersede", successor=memory.id)
        else:
            request = replace(request, action="dismiss", reason=f"{memory.id} was revised.")
    twins = admission.twins_of(context.db, memory) if request.action in _WITH_TWINS else []
    if any(twin.id == request.successor for twin in twins):
        return []  # One of the duplicates is chosen, and the words stand.
    if request.action == "supersede" and memory.scope != "team":
        # The team would lose its memory, and get none in its place.
        twins = [twin for twin in twins if twin.scope != "team"]
    states = life_cycle.STEPS[request.action].sources
    states = (memory.state,) if request.action == "restore" else states
    return [(twin, request) for twin in twins if twin.state in states]


def _erased_with(context: RequestContext, memory: Memory, request: Govern) -> list[Memory]:
    """A skill and its candidates are each decided on alone, but they hold the same text."""
    if request.action != "forget":
        return []
    named = (
        skills.named(context.db, context.project, memory.body.title)
        if memory.tier == "skill"
        else []
    )
    named = [each for each in named if each.scope != "team"]  # A name alone erases nobody else's.
    others = {each.id: each for each in (*named, *memories.with_the_words_of(context.db, memory))}
    return [m for m in others.values() if m.id != memory.id and m.state != "forgotten"]


def _apply(
    context: RequestContext, memory: Memory, request: Govern, asked: str, cited: tuple[int, ...]
) -> list[Statement]:
    if request.action == "revise" and request.revision is None:
        raise HardwonError(f"Name the revision that you edit. {memory.id} is at {memory.revision}.")
    new = life_cycle.after(memory, request, context.now)
    bodies, fingerprint = (
        memories.bodies(context.db, memory.id),
        memories.fingerprint(context.db, memory),
    )
    done, statements = life_cycle.STEPS[request.action].done, [curation.save(new)]
    match request.action:
        case "revise":
            body = revisions.changed_body(context, memory, request.changes)
            fingerprint, revising = revisions.revise(context, memory, body)
            statements += revising
            if body != memory.body:
                bodies.append(body)
            elif memory.state == "disputed":
                raise HardwonError("That edit changes nothing. To keep the text, use `dismiss`.")
            else:
                done = "confirmed"
        case "dispute":
            statements += counterexample(context, memory, request, cited)
        case "supersede":
            done = f"superseded by {request.successor}"
        case "expire" if new.expires_at and new.state == "active":
            done = f"set to expire on {date(new.expires_at)}"
        case "forget":
            statements.append(erasure.order(memory.id))
        case _:
            pass
    if new.state != "disputed":
        statements.append(cases.settle_disputes(memory.id))
    # Where a twin takes its place, that one answers for the words.
    has_heir = request.successor and any(
        t.id == request.successor for t in admission.twins_of(context.db, memory)
    )
    banned = () if has_heir else admission.bans_of(new, bodies, fingerprint)
    # What an agent says in one project stays there, also about a memory that is in all.
    is_private = context.by != "person" and memory.scope == "everywhere"
    reason = "" if is_private else request.reason
    decision = context.decision(replace(new, revision=len(bodies)), done, reason)
    return [
        *statements,
        *bans.replace(context.home_of(memory), memory.id, banned),
        history.append(decision, request.request_id, asked),
    ]


def _check_successor(context: RequestContext, memory: Memory, id_: str) -> None:
    successor = memories.get(context.db, context.project, id_)
    if successor.id == memory.id:
        raise HardwonError("A memory cannot supersede itself.")
    if successor.state != "active" or successor.tier == "candidate":
        what = "a candidate" if successor.state == "active" else successor.state
        raise HardwonError(f"{id_} is {what}, and so cannot take the place of {memory.id}.")


def counterexample(
    context: RequestContext, memory: Memory, request: Govern, cited: tuple[int, ...] = ()
) -> list[Statement]:
    case = Case(
        id=case_id(context.project, memory.id, str(memory.revision)),
        kind="counterexample",
        title=f"{memory.id}, revision {memory.revision}",
        memory=memory.id,
    )
    entry = Entry(
        label=request.request_id,
        at=context.now,
        by=context.by,
        conversation=context.conversation,
        text=request.reason,
        events=cited,
    )
    return cases.extend(context.project, case, entry)
