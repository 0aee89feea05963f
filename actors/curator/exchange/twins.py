"""What a teammate decides about some words holds for each memory here that has them."""

from msgspec.structs import replace

from ....protocol.identity import overlap, setting_of
from ....protocol.memory import Memory, State
from ....storage import copies, history, memories
from ....storage.statements import Statement
from ..context import RequestContext
from .storing import put


def twins_of(context: RequestContext, memory: Memory, essence: str) -> list[Memory]:
    setting = setting_of(memory.body, memory.fault)
    return [
        twin
        for twin in memories.with_essence(context.db, context.project, essence)
        if twin.id != memory.id
        and "skill" not in (twin.body.kind, memory.body.kind)
        and overlap(setting_of(twin.body, twin.fault), setting)
    ]


def follow(
    context: RequestContext, twins: list[Memory], new: Memory, before: State
) -> list[Statement]:
    """The twins follow `new`, which was in the state `before`."""
    statements: list[Statement] = []
    for twin in twins if new.state != before else ():
        is_shared = bool(copies.find(context.db, "team", twin.id))
        if state := _state_of_twin(twin.state, is_shared, before, new.state):
            changed, action = replace(twin, state=state), "restored" if state == "active" else state
            decision = context.decision(changed, action, f"It says the same as {new.id}.")
            statements += put(context, twin, changed, [])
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
