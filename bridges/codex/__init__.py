"""OpenAI's Codex CLI."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from ...protocol.bridge import McpServer
from ...protocol.events import AnyActivity, Delegated, Edited, Ran
from ...protocol.tasks import Rule
from ..command_hooks import CommandHooks, Payload, decode
from ..settings_files import edit_toml, put
from .patches import paths_of, read_patch
from .transcript import find_execution


class _Input(Struct):
    command: str


class _Task(Struct):
    task_name: str = ""
    message: str = ""  # Some models encrypt it.


class Codex(CommandHooks):
    name: str = "codex"
    session_variables: tuple[str, ...] = ("CODEX_THREAD_ID", "CODEX_SESSION_ID")
    after_install: str = (
        "Codex runs no hook until you trust it: start `codex` and accept the hooks in its review."
    )

    tool_events: ClassVar[dict[str, str]] = {
        "PreToolUse": ".*spawn_agent",
        "PostToolUse": "Bash|apply_patch",
    }
    more_events: ClassVar[tuple[str, ...]] = ("Interrupt",)
    rules: tuple[Rule, ...] = (
        Rule("apply_patch", "write", ("paths",)),
        Rule("view_image", "read", ("path",)),
        Rule("update_plan", "read"),
        Rule("Bash", "execute"),
    )

    def settings_file(self) -> Path:
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "hooks.json")

    def set_server(self, server: McpServer | None) -> bool:
        entry = server and {
            "command": server.command[0],
            "args": server.command[1:],
            "env": server.environment,
        }
        config = self.settings_file().with_name("config.toml")
        return edit_toml(config, lambda settings: put(settings, "mcp_servers", "hardwon", entry))

    def session_of_call(self, meta: Mapping[str, Any], environment: Mapping[str, str]) -> str:
        return str(meta.get("sessionId") or "")

    def paths_in(self, payload: Payload, given: dict[str, Any]) -> dict[str, Any]:
        is_patch = payload.tool_name == "apply_patch"
        return {"paths": paths_of(str(given.get("command")))} if is_patch else given

    def read_tool(self, payload: Payload) -> AnyActivity | None:
        if payload.hook_event_name == "PreToolUse":
            task = (
                decode(payload.tool_input, _Task)
                if payload.tool_name.endswith("spawn_agent")
                else None
            )
            return task and Delegated(task=f"{task.task_name.replace('_', ' ')}\n{task.message}")
        match payload.tool_name:
            case "Bash":
                return _read_command(payload)
            case "apply_patch":
                return Edited(edits=read_patch(decode(payload.tool_input, _Input).command))
            case _:
                return None


def _read_command(payload: Payload) -> Ran:
    """The payload has no exit code, and of a slow command only the last piece of output."""
    command = decode(payload.tool_input, _Input).command
    output = decode(payload.tool_response, str)
    if not (execution := find_execution(payload.transcript_path, payload.tool_use_id)):
        return Ran(command=command, output=output)
    whole = execution.aggregated_output or ""
    return Ran(
        command=command,
        output=whole if len(whole) > len(output) else output,
        exit_code=execution.exit_code,
        cut_short="denied" if execution.status == "declined" else None,
    )
