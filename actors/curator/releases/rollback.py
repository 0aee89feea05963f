"""Take out of use what came after a release, and bring back what may come back.

What is taken out is `deferred`. It was not judged wrong, and that state bans no words.
"""

from msgspec.structs import replace

from ....protocol.governance import Decision, Govern
from ....protocol.memory import Draft, Memory
from ....protocol.releases import Change, RollBack, Step
from ....storage import bans, curation, history, memories
from ....storage.statements import Statement, gathered
from .. import admission, decisions
from ..context import RequestContext

# A notice gives the action and its reason if that begins with the state.
_TAKEN_OUT, _BROUGHT_BACK = "deferred by a rollback", "restored by a rollback"
_SHARED = ("team", "everywhere")
_JUDGED = ("revoked", "forgotten", "rejected", "disputed")


def roll_back(context: RequestContext, request: RollBack) -> tuple[list[Step], list[Statement]]:
    """Each memory is judged as it is now, whatever the preview said of it."""
    reason = decisions.cleaned(context, Govern(id="", action="defer", reason=request.reason)).reason
    steps: list[Step] = []
    statements: list[Statement] = []
    for change in request.changes:
        memory = memories.get(context.db, context.project, change.id)
        past = history.of_memory(context.db, memory.id)
        action = f"{_BROUGHT_BACK if change.before else _TAKEN_OUT} to {request.release}"
        if past[-1].action != action or past[-1].state != memory.state:  # Else it is done already.
            if why := _why_left(context, memory, past, change):
                steps.append(Step(memory.id, memory.body.title, "left", why))
                continue
            if not request.dry_run:
                statements += _move(context, memory, action, reason, in_use=bool(change.before))
        outcome = "brought_back" if change.before else "taken_out"
        steps.append(Step(memory.id, memory.body.title, outcome))
    return steps, gathered(statements)


def _why_left(context: RequestContext, memory: Memory, past: list[Decision], change: Change) -> str:
    if memory.state in _JUDGED:
        return f"it is {memory.state}"
    if memory.scope in _SHARED:
        return "it is shared, and a rollback is for this project on this machine"
    if not change.before:
        return "" if memory.state == "active" else f"it is {memory.state} already"
    if memory.revision != change.before:
        return f"it has a newer text, revision {memory.revision}"
    if memory.expires_at and memory.expires_at <= context.now:
        return "the date that it expires on has passed"
    if memory.tier == "recovery" and not memory.worked:
        return "its evidence was contradicted or erased"
    if memory.state == "active":
        return "it is active already"
    if past[-1].state != memory.state:
        return "`project link` merged it into another"
    # To supersede it settled the dispute, but not in its favour.
    if [each.state for each in past if each.state in ("active", "disputed")][-1:] == ["disputed"]:
        return "it was disputed when it was withdrawn"
    successor = past[-1].action.partition("superseded by ")[2]
    if successor and memories.wherever(context.db, successor).scope in _SHARED:
        return f"it was superseded by {successor}, which is shared"
    fingerprint = memories.fingerprint(context.db, memory)
    for ban in admission.bans_on(
        context.db, context.project, memory.body, fingerprint, memory.fault
    ):
        if ban.memory != memory.id and ban.why in (*_JUDGED, "revised"):
            return f"the same words were {ban.why} as {ban.memory}"
    return ""


def _move(
    context: RequestContext, memory: Memory, action: str, reason: str, in_use: bool
) -> list[Statement]:
    new = replace(memory, state="active" if in_use else "deferred")
    bodies, fingerprint = memories.bodies(context.db, new.id), memories.fingerprint(context.db, new)
    return [
        curation.save(new),
        *bans.replace(context.project, new.id, admission.bans_of(new, bodies, fingerprint)),
        history.append(context.decision(new, action, reason), f"{new.id} {context.now}", ""),
    ]


def learned_anew(context: RequestContext, id_: str, draft: Draft) -> list[Statement]:
    """A store that stood at the release would take this draft in, so its memory returns."""
    memory, past = (
        memories.get(context.db, context.project, id_),
        history.of_memory(context.db, id_),
    )
    is_news = past[-1].action.startswith(_TAKEN_OUT) and draft.source.at > past[-1].at
    if not is_news or _why_left(context, memory, past, Change(id_, memory.revision, 0)):
        return []
    return _move(context, memory, "restored", "It came again after the rollback.", in_use=True)
