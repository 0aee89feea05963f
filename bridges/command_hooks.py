"""The hook dialect that Claude Code and Codex share: payloads, replies and registration."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

from msgspec import DecodeError, Raw, Struct, json

from ..protocol.bridge import McpServer
from ..protocol.errors import UnreadablePayload
from ..protocol.events import (
    AnyActivity,
    Compacted,
    Ended,
    Interrupted,
    Observation,
    Prompted,
    Started,
    Stopped,
)
from ..protocol.tasks import GUARD_IS_DOWN, Intent
from ..protocol.text import digest
from .hook_settings import WithHooks, has_our_hooks, set_our_hooks
from .settings_files import Settings, edit_json, read_json

T = TypeVar("T")

_TIMEOUT_S = 3  # The client keeps a shorter deadline of its own. Codex allows no more at the end.
_LONGEST_PATH = 4_096

OUR_TOOLS = "mcp__hardwon"


class Payload(Struct, kw_only=True):
    """The fields that Hardwon reads. Others, whole files among them, are never even decoded."""

    hook_event_name: str
    session_id: str
    cwd: str
    transcript_path: str | None = None
    agent_id: str | None = None
    agent_type: str | None = None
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


def decode(data: str | bytes | Raw, expected: type[T]) -> T:
    try:
        return json.decode(data, type=expected)
    except (DecodeError, RecursionError) as error:
        raise UnreadablePayload(str(error)) from None


class Report(NamedTuple):
    call: str
    activity: AnyActivity
    at: float | None = None


class CommandHooks:
    """A bridge, but for what a host's own tools report and where its settings are."""

    tool_events: ClassVar[dict[str, str]]  # Each with the matcher for its tools.
    more_events: ClassVar[tuple[str, ...]] = ()
    guard_event: str = "PreToolUse"

    def settings_file(self) -> Path:
        raise NotImplementedError

    def set_server(self, server: McpServer | None) -> bool:
        raise NotImplementedError

    def read_tool(self, payload: Payload) -> AnyActivity | None:
        raise NotImplementedError

    def paths_in(self, payload: Payload, given: dict[str, Any]) -> dict[str, Any]:
        """A call's arguments, with the paths that they only imply."""
        raise NotImplementedError

    def earlier(self, payload: Payload) -> list[Report]:
        """What a payload tells of the time before its own event."""
        return []

    def translate(self, payload: str) -> list[Observation]:
        fields = decode(payload, Payload)
        is_tool = fields.hook_event_name in self.tool_events
        seen = self.earlier(fields)
        if activity := self.read_tool(fields) if is_tool else _read_life_cycle(fields):
            turn = fields.prompt_id or fields.turn_id
            prompt = f"{turn}-{digest(fields.prompt)}" if turn and fields.prompt else ""
            seen.append(Report(fields.tool_use_id or prompt, activity))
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

    def intent(self, payload: str) -> Intent | None:
        fields = decode(payload, Payload)
        # An agent must be able to declare its task. Claude Code loads such a tool by a search.
        if fields.tool_name.startswith(f"{OUR_TOOLS}__") or fields.tool_name == "ToolSearch":
            return None
        given: Any = decode(fields.tool_input, object)
        given = self.paths_in(
            fields, cast(dict[str, Any], given) if isinstance(given, dict) else {}
        )
        return Intent(
            session=fields.session_id,
            agent=fields.agent_id or "",
            cwd=fields.cwd,
            call=fields.tool_use_id,
            tool=fields.tool_name,
            is_shell=fields.tool_name in ("Bash", "PowerShell", "Monitor"),
            arguments={name: paths for name, value in given.items() if (paths := _paths(value))},
        )

    def denial(self, reason: str) -> bytes:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return json.encode({"hookSpecificOutput": {"hookEventName": self.guard_event, **decision}})

    def reply(self, event: str, context: str) -> bytes:
        output = {"hookEventName": event, "additionalContext": context}
        return json.encode({"hookSpecificOutput": output})

    def install(self, client: Callable[[str], list[str]], server: McpServer, guard: bool) -> bool:
        groups: dict[str, Settings] = {}
        events = dict.fromkeys((*_LIFE_CYCLE, *self.more_events), "") | self.tool_events
        for event, matcher in events.items():
            words = client(event)
            if guard and event == self.guard_event:
                matcher, words = "", [*words, "", self.denial(GUARD_IS_DOWN).decode()]
            # A Python that cannot find its script exits 2, which these hosts take for a veto.
            command = f"{shlex.join(words)} 2>/dev/null || true"
            handler = {"type": "command", "command": command, "timeout": _TIMEOUT_S}
            groups[event] = ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}
        return self._set_hooks(groups) | self.set_server(server)

    def is_installed(self) -> bool:
        return has_our_hooks(read_json(self.settings_file(), WithHooks))

    def uninstall(self) -> bool:
        return self._set_hooks({}) | self.set_server(None)

    def _set_hooks(self, groups: dict[str, Settings]) -> bool:
        return edit_json(
            self.settings_file(), WithHooks, lambda settings: set_our_hooks(settings, groups)
        )


def _paths(value: object) -> tuple[str, ...]:
    """Nothing, unless all of it could be paths."""
    items = cast(list[object], value) if isinstance(value, list) else [value]
    paths = tuple(item for item in items if isinstance(item, str) and len(item) <= _LONGEST_PATH)
    return paths if len(paths) == len(items) else ()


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
        case "UserPromptSubmit" if payload.prompt:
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
