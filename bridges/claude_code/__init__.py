"""Claude Code."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct, field

from ...protocol.bridge import McpServer
from ...protocol.errors import UNKNOWN_CONVERSATION
from ...protocol.events import AnyActivity, Delegated, Prompted, Read, Unrecognised
from ..command_hooks import CommandHooks, Payload, decode
from ..settings_files import Settings, edit_json, put
from . import refusals, tools

_OUR_TOOLS = "mcp__hardwon"


class _Input(Struct):
    prompt: str = ""
    file_path: str = ""


class _State(Struct, rename="camel"):
    mcp_servers: Settings = {}


class _Permissions(Struct):
    allow: list[str] = []


class _Allowing(Struct):
    permissions: _Permissions = field(default_factory=_Permissions)


class ClaudeCode(CommandHooks):
    name: str = "claude-code"
    session_variables: tuple[str, ...] = ("CLAUDE_CODE_SESSION_ID", "CLAUDECODE")
    after_install: str = "New conversations use them, and may call Hardwon's read-only MCP tools."

    tool_events: ClassVar[dict[str, str]] = {
        "PreToolUse": "Agent|Task",
        "PostToolUse": "Bash|Read|Edit|MultiEdit|Write|NotebookEdit",
        "PostToolUseFailure": "",
    }

    def settings_file(self) -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")

    def set_server(self, server: McpServer | None) -> bool:
        def register(state: Settings) -> None:
            entry = server and {
                "type": "stdio",
                "command": server.command[0],
                "args": server.command[1:],
                "env": server.environment,
            }
            put(state, "mcpServers", "hardwon", entry)

        def allow(settings: Settings) -> None:
            allowed: list[str] = settings.get("permissions", {}).get("allow", [])
            if bool(server) != (_OUR_TOOLS in allowed):
                theirs = [rule for rule in allowed if rule != _OUR_TOOLS]
                put(settings, "permissions", "allow", theirs + [_OUR_TOOLS] * bool(server) or None)

        state = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
        return edit_json(state, _State, register) | edit_json(
            self.settings_file(), _Allowing, allow
        )

    def session_of_call(self, meta: Mapping[str, Any], environment: Mapping[str, str]) -> str:
        return "" if "sessionId" in meta else environment.get("CLAUDE_CODE_SESSION_ID", "")

    def more_in(self, payload: Payload) -> dict[str, AnyActivity]:
        said = (
            refusals.in_transcript(payload.transcript_path)
            if payload.hook_event_name == "Stop"
            else {}
        )
        if words := refusals.words_in(payload.error or ""):
            said[payload.tool_use_id] = words
        return {f"{call}-refusal": Prompted(text=text, refusal=True) for call, text in said.items()}

    def read_tool(self, payload: Payload) -> AnyActivity | None:
        failed = payload.hook_event_name == "PostToolUseFailure"
        match payload.tool_name:
            case "Agent" | "Task" if payload.hook_event_name == "PreToolUse":
                return Delegated(task=decode(payload.tool_input, _Input).prompt)
            case _ if payload.hook_event_name == "PreToolUse":
                return None
            case name if name.startswith(_OUR_TOOLS):
                return Unrecognised() if UNKNOWN_CONVERSATION in (payload.error or "") else None
            case "Read" if not failed:
                return Read(path=decode(payload.tool_input, _Input).file_path)
            case "Bash":
                return tools.read_failed_command(payload) if failed else tools.read_command(payload)
            case "Edit" | "MultiEdit" | "Write" | "NotebookEdit" if not failed:
                return tools.read_edit(payload)
            case _:
                return None
