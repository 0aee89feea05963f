"""Antigravity's hooks say only how far a conversation has come. The transcript says the rest."""

from pathlib import Path

from msgspec import Struct

from ...protocol.errors import UnreadablePayload
from ...protocol.events import Interrupted, Observation, Stopped
from ..hooks.models import with_model
from ..hooks.payloads import decode
from ..transcripts.reading import path_of
from .conversation import Conversation, finished_tasks, parent_of, starts_task
from .steps import Step, ever_longer_ends, fullest, in_order, turns_of

# A hook before a tool would deny the call whenever it failed, and the one after has no result.
EVENTS = ("SessionStart", "PreInvocation", "Stop")


class _Payload(Struct, rename="camel"):
    conversation_id: str
    workspace_paths: list[str] | None = None
    cwd: str | None = None
    transcript_path: str | None = None
    artifact_directory_path: str | None = None
    model_name: object = None
    last_user_input: str | None = None
    initial_num_steps: int | None = None
    termination_reason: str | None = None


def translate(event: str, text: str) -> list[Observation]:
    payload = decode(text, _Payload)
    if event not in EVENTS or not (workspace := _workspace_of(payload)):
        return []
    try:
        conversation = _conversation_of(payload, workspace)
    except (OSError, ValueError) as error:
        raise UnreadablePayload(f"its transcript's path is of no use: {error}") from None
    if event == "Stop":
        return with_model(_at_stop(conversation, payload), payload.model_name)
    # Each model call reports the start again. Not every surface has a hook for it, and a call
    # that reported nothing would be given no cards.
    opening = conversation.opening()
    return opening + _before_model(conversation, payload) if event == "PreInvocation" else opening


def _workspace_of(payload: _Payload) -> str:
    folders, cwd = [path_of(each) for each in payload.workspace_paths or ()], payload.cwd or ""
    around = [folder for folder in folders if Path(cwd).is_relative_to(folder)]
    return [*around, *folders, cwd][0]


def _conversation_of(payload: _Payload, workspace: str) -> Conversation:
    transcript = fullest(Path(payload.transcript_path or ""))
    brain = next((p.parent for p in transcript.parents if p.name == payload.conversation_id), None)
    return Conversation(
        id=payload.conversation_id,
        parent=parent_of(brain, payload.conversation_id) if brain else "",
        workspace=workspace,
        transcript=transcript,
        notes=payload.artifact_directory_path or "",
    )


def _last_response(steps: list[Step]) -> int:
    return max((step.step_index for step in steps if step.is_response), default=-1)


def _before_model(conversation: Conversation, payload: _Payload) -> list[Observation]:
    """The steps since the model last spoke, and none that came after this hook."""
    steps: list[Step] = []
    count = payload.initial_num_steps
    for end in ever_longer_ends(conversation.transcript):
        steps = in_order(step for step in end if count is None or step.step_index < count)
        after = _last_response(steps)
        ended = (t for s in steps if s.step_index > after for t, _ in finished_tasks(s))
        if after >= 0 and all(any(starts_task(step, task) for step in steps) for task in ended):
            break
    return list(conversation.read(steps, _last_response(steps)))


def _at_stop(conversation: Conversation, payload: _Payload) -> list[Observation]:
    turn = _turn_of(conversation, (payload.last_user_input or "").strip())
    reason, answer = payload.termination_reason or "", conversation.answer(turn)
    if reason in ("", "NO_TOOL_CALL"):
        return [answer or conversation.observe(Stopped(answer=""))]
    # No model call followed the last results, so no hook has reported them.
    last = Interrupted() if reason == "USER_CANCELED" else Stopped(answer="")
    return [*conversation.read(turn, _last_response(turn)), conversation.observe(last)]


def _turn_of(conversation: Conversation, request: str) -> list[Step]:
    """This hook has no step number. If it was spooled, only its prompt tells it from later ones."""
    turns: list[list[Step]] = [[]]
    for end in ever_longer_ends(conversation.transcript):
        turns = [[], *turns_of(end)]
        for turn in reversed(turns[1:]):
            if not request or (turn[0].is_prompt and turn[0].request == request):
                return turn
    return turns[-1]
