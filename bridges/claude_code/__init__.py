"""Claude Code."""

import os
from pathlib import Path
from typing import ClassVar

from ...protocol.events import AnyActivity
from ..command_hooks import CommandHooks, Payload
from . import tools


class ClaudeCode(CommandHooks):
    name: str = "claude-code"
    session_variables: tuple[str, ...] = ("CLAUDE_CODE_SESSION_ID", "CLAUDECODE")
    after_install: str = "Conversations that you start from now on use it."

    tool_events: ClassVar[dict[str, str]] = {
        "PostToolUse": "Bash|Edit|MultiEdit|Write|NotebookEdit",
        "PostToolUseFailure": "Bash",
    }

    def settings_file(self) -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")

    def read_tool(self, payload: Payload) -> AnyActivity | None:
        failed = payload.hook_event_name == "PostToolUseFailure"
        match payload.tool_name:
            case "Bash":
                return tools.read_failed_command(payload) if failed else tools.read_command(payload)
            case "Edit" | "MultiEdit" | "Write" | "NotebookEdit" if not failed:
                return tools.read_edit(payload)
            case _:
                return None
