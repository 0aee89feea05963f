"""Claude Code's past conversations. Each record is made into the payload that its hook had."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from msgspec import Raw, Struct, field, json
from msgspec.structs import replace

from ...protocol.errors import UnreadablePayload
from ...protocol.events import Observation, Started, Stopped
from ...protocol.past import Reading, Transcript
from ..hooks.command_hooks import Payload
from ..hooks.payloads import decode
from ..transcripts.conversations import files_of, in_files, interleaved
from ..transcripts.reading import Moment, is_within, records_in

_NOT_TYPED = ("<command-name>", "<command-message>", "<local-command-", "<bash-")
_INTERRUPTED = "[Request interrupted by user"
_BACKGROUND = r"Command [^\n]{0,100} background (?:with |\()ID: (\w+)"
# The host reports no error when a line ends in one of these and exits 1.
_MAY_EXIT_1 = r"(?:^|[|;&\n(])\s*(?:git )?(?:[ef]?grep|rg|find|diff|cmp|test|\[)\s"
_NO_MODEL = "<synthetic>"  # Of an answer that the host made up.

_Observe = Callable[[Payload], list[Observation]]


class _Block(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = Raw(b"{}")
    tool_use_id: str = ""
    is_error: bool | None = None
    content: "str | list[_Block] | None" = None


class _Command(Struct):
    command: str


class _Message(Struct):
    content: str | list[_Block] = ""
    stop_reason: str | None = None
    model: str | None = None


class _Record(Struct, rename="camel"):
    type: str
    uuid: str
    timestamp: Moment
    session_id: str
    cwd: str
    subtype: str | None = None
    agent_id: str | None = None
    prompt_id: str | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    message: _Message = field(default_factory=_Message)
    tool_use_result: Raw = Raw(b"null")


def listed(host: str, projects: Path, checkout: Path) -> Iterator[Transcript]:
    """A folder's name does not tell its project: `/a/b-c` and `/a/b/c` have the same."""
    for main in sorted(projects.glob("*/*.jsonl")):
        first = next(records_in(main, _Record), None)
        if first and is_within(first.cwd, checkout):
            subagents = sorted(main.with_suffix("").glob("subagents/**/agent-*.jsonl"))
            yield from in_files(host, [main, *subagents])


def read(
    transcript: Transcript, observe: _Observe, reading: Reading | None
) -> Iterator[Observation]:
    return interleaved(files_of(transcript), partial(_read_file, observe), reading)


def _read_file(observe: _Observe, file: Path, reading: Reading) -> Iterator[Observation]:
    for record, payload in _payloads_in(file, reading):
        try:
            seen = observe(payload)
        except UnreadablePayload:
            reading.unreadable += 1
            continue
        for each in seen:
            # The record's bare id is what the next prompt's hook gives an interrupt.
            own = f"{record.uuid}-start" if isinstance(each.activity, Started) else record.uuid
            model = record.message.model if isinstance(each.activity, Stopped) else None
            yield replace(
                each,
                call=each.call or own,
                at=record.timestamp.timestamp(),
                model=model if model and model != _NO_MODEL else "",
            )


def _payloads_in(file: Path, reading: Reading) -> Iterator[tuple[_Record, Payload]]:
    calls: dict[str, _Block] = {}
    turn = None
    for number, record in enumerate(records_in(file, _Record, reading)):
        turn = record.prompt_id or turn
        agent = (record.agent_id or "sidechain") if record.is_sidechain else None
        hook = partial(
            Payload, session_id=record.session_id, cwd=record.cwd, agent_id=agent, prompt_id=turn
        )
        if not number:
            yield record, hook(hook_event_name="SubagentStart" if agent else "SessionStart")
        content = record.message.content
        for block in [] if isinstance(content, str) else content:
            if block.type == "tool_use":
                calls[block.id] = block
                yield record, _of_call(hook(hook_event_name="PreToolUse"), block)
            elif block.type == "tool_result" and (call := calls.pop(block.tool_use_id, None)):
                payload = _of_call(hook(hook_event_name="PostToolUse"), call)
                yield record, _with_result(payload, block, record.tool_use_result)
        text = _text_of(content)
        if record.subtype == "compact_boundary":
            yield record, hook(hook_event_name="PreCompact")
        elif record.type == "assistant" and record.message.stop_reason == "end_turn" and text:
            event = "SubagentStop" if agent else "Stop"
            yield record, hook(hook_event_name=event, last_assistant_message=text)
        elif record.type == "user" and text.startswith(_INTERRUPTED):
            yield record, hook(hook_event_name="Interrupt")
        elif _is_typed(record, text):
            yield record, hook(hook_event_name="UserPromptSubmit", prompt=text)


def _text_of(content: str | list[_Block] | None) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(block.text for block in content or () if block.type == "text")


def _is_typed(record: _Record, text: str) -> bool:
    is_made = record.is_meta or record.is_compact_summary or record.is_sidechain
    return record.type == "user" and not (is_made or text.startswith(_NOT_TYPED))


def _of_call(payload: Payload, call: _Block) -> Payload:
    return replace(payload, tool_name=call.name, tool_use_id=call.id, tool_input=call.input)


def _with_result(payload: Payload, result: _Block, response: Raw) -> Payload:
    text = _text_of(result.content)
    if result.is_error:
        return replace(payload, hook_event_name="PostToolUseFailure", error=text)
    if not bytes(response).startswith(b"{"):
        response = Raw(json.encode(_response_from(text, payload)))
    return replace(payload, tool_response=response)


def _response_from(text: str, payload: Payload) -> dict[str, object]:
    """A subagent's transcript has only what the model was told."""
    if payload.tool_name != "Bash":
        return {"type": "create" if text.startswith("File created") else "update"}
    if background := re.match(_BACKGROUND, text):
        return {"backgroundTaskId": background[1]}
    try:
        is_forgiven = re.search(_MAY_EXIT_1, decode(payload.tool_input, _Command).command)
    except UnreadablePayload:
        return {}
    return {
        "stdout": "" if text == "(Bash completed with no output)" else text,
        "returnCodeInterpretation": "not recorded" if is_forgiven else None,
    }
