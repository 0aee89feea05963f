"""The hook dialect that Claude Code and Codex share: payloads, replies and registration."""

import math
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, cast

from msgspec import Raw, Struct, json

from ...protocol.bridge import Files, Settings, Setup
from ...protocol.events import (
    AnyActivity,
    Compacted,
    Ended,
    Interrupted,
    Observation,
    Prompted,
    Started,
    Stopped,
)
from ...protocol.tasks import GUARD_IS_DOWN, ToolCall
from ...protocol.text import digest
from ..settings import console_step
from ..settings.hook_groups import first_of_ours, group_of, set_our_hooks
from ..settings.registering import hook_line
from .models import with_model
from .payloads import decode, possible_paths

_TIMEOUT_S = 3  # The client keeps a shorter deadline of its own. Codex allows no more at the end.

OUR_TOOLS = "mcp__hardwon"


class Payload(Struct, kw_only=True):
    """The fields that Hardwon reads. Others, whole files among them, are never even decoded."""

    hook_event_name: str
    session_id: str
    cwd: str
    transcript_path: str | None = None
    agent_id: str | None = None
    agent_type: str | None = None
    model: object = None
    source: str | None = None
    reason: str | None = None
    prompt: str | None = None
    prompt_id: str | None = None
    turn_id: str | None = None
    last_assistant_message: str | None = None
    tool_name: str = ""
    tool_use_id: str = ""
    tool_input: Raw = Raw(b"{}")
    tool_response: Raw = Raw(b"{}")
    error: str | None = None
    is_interrupt: bool | None = None


class Seen(NamedTuple):
    call: str
    activity: AnyActivity
    at: float | None = None


def id_of_words(turn: str | None, words: str | None, *event: str) -> str:
    """For a prompt or an answer, which has no id of its own that hook and transcript share."""
    return f"{turn}-{digest(*event, words)}" if turn and words else ""


class CommandHooks:
    """A bridge, but for what a host's own tools report and where its settings are."""

    tool_events: ClassVar[dict[str, str]]  # Each with the matcher for its tools.
    more_events: ClassVar[tuple[str, ...]] = ()
    shell: ClassVar[Settings] = {}  # What a handler needs to be run by the shell of `hook_line`.
    context_lasts_s: float = math.inf
    guard_event: str = "PreToolUse"

    def hooks_file(self, project: Path | None) -> Path:
        raise NotImplementedError

    def read_tool(self, payload: Payload) -> AnyActivity | None:
        raise NotImplementedError

    def paths_in(self, payload: Payload, given: dict[str, Any]) -> dict[str, Any]:
        """A call's arguments, with the paths that they only imply."""
        raise NotImplementedError

    def earlier(self, payload: Payload) -> list[Seen]:
        """What a payload tells of the time before its own event."""
        return []

    def translate(self, event: str, payload: str) -> list[Observation]:
        fields = decode(payload, Payload)
        if fields.hook_event_name in self.tool_events:
            return self.observe(fields)
        return with_model(self.observe(fields), self.model_of(fields))

    def model_of(self, payload: Payload) -> object:
        return payload.model

    def observe(self, fields: Payload) -> list[Observation]:
        is_tool = fields.hook_event_name in self.tool_events
        seen = self.earlier(fields)
        if activity := self.read_tool(fields) if is_tool else _read_life_cycle(fields):
            turn = fields.prompt_id or fields.turn_id
            call = id_of_words(turn, fields.prompt)
            if fields.hook_event_name == "Stop":
                call = id_of_words(turn, fields.last_assistant_message, "Stop")
            seen.append(Seen(fields.tool_use_id or call, activity))
        agent = fields.agent_id or ""
        return [
            Observation(
                session=fields.session_id,
                agent=agent,
                cwd=fields.cwd,
                call=call,
                activity=each,
                at=at,
            )
            for call, each, at in seen
        ]

    def intent(self, payload: str) -> ToolCall | None:
        fields = decode(payload, Payload)
        # An agent must be able to declare its task. Claude Code loads such a tool by a search.
        if fields.tool_name.startswith(f"{OUR_TOOLS}__") or fields.tool_name == "ToolSearch":
            return None
        given: Any = decode(fields.tool_input, object)
        given = self.paths_in(
            fields, cast(dict[str, Any], given) if isinstance(given, dict) else {}
        )
        return ToolCall(
            session=fields.session_id,
            agent=fields.agent_id or "",
            cwd=fields.cwd,
            call=fields.tool_use_id,
            tool=fields.tool_name,
            is_shell=fields.tool_name in ("Bash", "PowerShell", "Monitor"),
            arguments=possible_paths(given),
        )

    def denial(self, reason: str) -> bytes:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return json.encode({"hookSpecificOutput": {"hookEventName": self.guard_event, **decision}})

    def hears(self, event: str) -> bool:
        """At the others a host takes no context, or takes it for an order to go on."""
        return event in ("SessionStart", "SubagentStart", "UserPromptSubmit", *self.tool_events)

    def reply(self, event: str, context: str) -> bytes:
        output = {"hookEventName": event, "additionalContext": context}
        return json.encode({"hookSpecificOutput": output}) if context else b""

    def set_hooks(self, files: Files, setup: Setup | None, project: Path | None) -> None:
        set_our_hooks(files, self.hooks_file(project), self._groups(setup) if setup else {})

    def _groups(self, setup: Setup) -> dict[str, list[Settings]]:
        groups: dict[str, list[Settings]] = {}
        events = dict.fromkeys((*_LIFE_CYCLE, *self.more_events), "") | self.tool_events
        for event, matcher in events.items():
            arguments = [event]
            if setup.guard and event == self.guard_event:
                matcher, arguments = "", [event, "", self.denial(GUARD_IS_DOWN).decode()]
            line = hook_line(setup, *arguments)
            handler = {"type": "command", "command": line, "timeout": _TIMEOUT_S} | self.shell
            groups[event] = [group_of(handler, matcher)]
        return groups

    def installed_hook(self, files: Files, project: Path | None) -> list[str]:
        return first_of_ours(files, self.hooks_file(project))


_LIFE_CYCLE = (
    *("SessionStart", "UserPromptSubmit", "Stop", "PreCompact"),
    *("SubagentStart", "SubagentStop", "SessionEnd"),
)


def _read_life_cycle(payload: Payload) -> AnyActivity | None:
    match payload.hook_event_name:
        case "SessionStart":
            return Started(source=payload.source or "startup")
        case "SubagentStart":
            return Started(source="subagent")
        case "UserPromptSubmit" if payload.prompt and not console_step.is_taken(payload.prompt):
            # A background command that ends is announced as if the user had typed it.
            synthetic = payload.prompt.startswith("<task-notification>")
            return None if synthetic else Prompted(text=payload.prompt)
        case "SubagentStop" if payload.agent_type == "":
            return None  # The host's own summariser, which never started.
        case "Stop" | "SubagentStop":
            return Stopped(answer=payload.last_assistant_message or "")
        case "PreCompact":
            return Compacted()
        case "SessionEnd":
            return Ended(cleared=payload.reason == "clear")
        case "Interrupt":
            return Interrupted()
        case _:
            return None
