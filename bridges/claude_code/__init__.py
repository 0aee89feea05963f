"""Claude Code."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct, field

from ...protocol.bridge import Files, Settings, Setup
from ...protocol.errors import UNKNOWN_CONVERSATION
from ...protocol.events import (
    AnyActivity,
    Delegated,
    Interrupted,
    Loaded,
    Observation,
    Prompted,
    Read,
    Unrecognised,
)
from ...protocol.past import Reading, Transcript
from ...protocol.skill_text import FILE
from ...protocol.tasks import Rule
from ..hooks.command_hooks import OUR_TOOLS, CommandHooks, Payload, Seen
from ..hooks.models import last_model_in
from ..hooks.payloads import decode, searched_paths
from ..settings import console_step
from ..settings.registering import put, server_entry, set_skill
from . import interrupts, refusals, tools


class _Input(Struct):
    prompt: str = ""
    file_path: str = ""
    skill: str = ""


class _State(Struct, rename="camel"):
    mcp_servers: Settings = {}
    projects: dict[str, Settings] = {}


class _Permissions(Struct):
    allow: list[str] = []


class _Allowing(Struct):
    permissions: _Permissions = field(default_factory=_Permissions)


class ClaudeCode(CommandHooks):
    name: str = "claude-code"
    program: str = "claude"
    skills_folder: str = ".claude/skills"  # It does not read the shared folder.
    after_install: str = (
        "Start a new conversation. It has the hooks, and may call Hardwon's MCP tools."
    )

    tool_events: ClassVar[dict[str, str]] = {
        "PreToolUse": "Agent|Task",
        "PostToolUse": "Bash|Read|Skill|Edit|MultiEdit|Write|NotebookEdit",
        "PostToolUseFailure": "",
    }
    # Left to itself it takes Git Bash if that is installed, and PowerShell if not.
    shell: ClassVar[Settings] = {"shell": "powershell"} if sys.platform == "win32" else {}
    rules: tuple[Rule, ...] = (
        Rule("Read", "read", ("file_path",)),
        Rule("Glob", "read", ("path",)),
        Rule("Grep", "read", ("path",)),
        *(Rule(tool, "read") for tool in ("TodoWrite", "AskUserQuestion", "Agent", "Task")),
        *(Rule(tool, "write", ("file_path",)) for tool in ("Edit", "MultiEdit", "Write")),
        Rule("NotebookEdit", "write", ("notebook_path",)),
        Rule("Bash", "execute"),
        Rule("WebFetch", "network"),
        Rule("WebSearch", "network"),
    )

    def folder(self) -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")

    def hooks_file(self, project: Path | None) -> Path:
        """A project's hooks name this machine's paths, so they go where nothing is shared."""
        return (
            project / ".claude/settings.local.json" if project else self.folder() / "settings.json"
        )

    def configure(self, files: Files, setup: Setup | None, project: Path | None) -> None:
        def register(state: Settings) -> None:
            own = dict(state.get("projects", {}).get(str(project), {})) if project else state
            put(own, "mcpServers", "hardwon", setup and {"type": "stdio"} | server_entry(setup))
            if project:
                put(state, "projects", str(project), own or None)

        def allow(settings: Settings) -> None:
            allowed: list[str] = settings.get("permissions", {}).get("allow", [])
            if bool(setup) != (OUR_TOOLS in allowed):
                theirs = [rule for rule in allowed if rule != OUR_TOOLS]
                wanted = [*theirs, OUR_TOOLS] if setup else theirs
                put(settings, "permissions", "allow", wanted or None)

        state = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
        # The strict reading comes first, while an error still has its place in the user's text.
        files.edit_json(self.hooks_file(project), _Allowing, allow, strict=True)
        self.set_hooks(files, setup, project)
        files.edit_json(state, _State, register, strict=True)
        set_skill(files, self.hooks_file(project).with_name("skills"), setup)
        # Not among the skills, which OpenCode reads too and would list to its model.
        command = self.hooks_file(project).with_name("commands") / f"{console_step.NAME}.md"
        files.write(command, setup and _console_command(setup))

    def why_untrusted(self, files: Files, project: Path | None, checkout: Path) -> str:
        settings = files.read_json(self.hooks_file(project), strict=True)
        is_off = settings.get("disableAllHooks")
        return f"Remove `disableAllHooks` from {self.hooks_file(project)}." if is_off else ""

    def session_of_call(self, meta: Mapping[str, Any], environment: Mapping[str, str]) -> str:
        return "" if "sessionId" in meta else environment.get("CLAUDE_CODE_SESSION_ID", "")

    def transcripts(self, checkout: Path) -> Iterator[Transcript]:
        from . import history  # Here, because no hook needs it.

        return history.listed(self.name, self.folder() / "projects", checkout)

    def read_transcript(
        self, transcript: Transcript, checkout: Path, reading: Reading | None = None
    ) -> Iterator[Observation]:
        from . import history

        return history.read(transcript, self.observe, reading)

    def skills_called(self, prompt: str) -> list[Loaded]:
        typed = re.match(r"/([a-z0-9-]{1,64})(?!\S)", prompt)
        return [self._load(typed[1])] if typed else []

    def _load(self, name: str) -> Loaded:
        """No payload says where it was found. The user's own skill hides a project's."""
        own = self.folder() / "skills" / name
        return Loaded(name=name, folder=str(own) if os.path.isfile(own / FILE) else "")

    def paths_in(self, payload: Payload, given: dict[str, Any]) -> dict[str, Any]:
        if payload.tool_name not in ("Glob", "Grep"):
            return given
        pattern = given.get("pattern" if payload.tool_name == "Glob" else "glob")
        return {"path": searched_paths(given.get("path") or payload.cwd, pattern)}

    def model_of(self, payload: Payload) -> object:
        is_stop = payload.hook_event_name == "Stop"
        return payload.model or (last_model_in(payload.transcript_path) if is_stop else "")

    def earlier(self, payload: Payload) -> list[Seen]:
        if payload.hook_event_name == "UserPromptSubmit":
            return interrupts.last_in(payload.transcript_path)
        is_stop = payload.hook_event_name == "Stop"
        said = refusals.in_transcript(payload.transcript_path) if is_stop else {}
        if words := refusals.words_in(payload.error or ""):
            said[payload.tool_use_id] = words
        return [
            Seen(f"{call}-refusal", Prompted(text=text, refusal=True))
            for call, text in said.items()
        ]

    def read_tool(self, payload: Payload) -> AnyActivity | None:
        failed = payload.hook_event_name == "PostToolUseFailure"
        match payload.tool_name:
            case "Agent" | "Task" if payload.hook_event_name == "PreToolUse":
                return Delegated(task=decode(payload.tool_input, _Input).prompt)
            case _ if payload.hook_event_name == "PreToolUse":
                return None
            case name if name.startswith(OUR_TOOLS):
                return Unrecognised() if UNKNOWN_CONVERSATION in (payload.error or "") else None
            case "Read" if not failed:
                return Read(path=decode(payload.tool_input, _Input).file_path)
            case "Skill" if not failed:
                return self._load(decode(payload.tool_input, _Input).skill.removeprefix("/"))
            case "Bash":
                return tools.read_failed_command(payload) if failed else tools.read_command(payload)
            case "Edit" | "MultiEdit" | "Write" | "NotebookEdit" if not failed:
                return tools.read_edit(payload)
            case _:
                return Interrupted() if payload.is_interrupt else None


def _console_command(setup: Setup) -> str:
    line = console_step.line(setup)
    fields = {"disable-model-invocation": True, "allowed-tools": [f"Bash({line})"]}
    return console_step.markdown(console_step.prompt(f"!`{line}`"), fields)


BRIDGE = ClaudeCode()
