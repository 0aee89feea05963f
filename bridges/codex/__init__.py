"""OpenAI's Codex CLI."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from ...protocol.bridge import SHARED_SKILLS, Files, Setup
from ...protocol.events import AnyActivity, Delegated, Edited, Loaded, Observation, Ran
from ...protocol.past import Reading, Transcript
from ...protocol.tasks import Rule
from ..hooks.command_hooks import CommandHooks, Payload
from ..hooks.payloads import decode
from ..settings.registering import put, server_entry, set_skill
from .console_skill import set_console_skill
from .executions import find_execution, read_execution
from .patches import paths_of, read_changes, read_patch
from .trust import trusts_our_hooks

# Its picker writes a mention as a link to the file.
_MENTION = r"(?a)\$([\w-]+)(?:\]\(([^()\n]{1,1000})[/\\]SKILL\.md\))?"


class _Input(Struct):
    command: str


class _Task(Struct):
    task_name: str = ""
    message: str = ""  # Some models encrypt it.


class Codex(CommandHooks):
    name: str = "codex"
    program: str = "codex"
    skills_folder: str = SHARED_SKILLS
    after_install: str = (
        "Codex runs no hook until you trust it: start `codex`, and at “Hooks need review” "
        "choose “Review hooks” or “Trust all and continue”."
    )

    tool_events: ClassVar[dict[str, str]] = {
        "PreToolUse": ".*spawn_agent",
        "PostToolUse": "Bash|apply_patch",
    }
    more_events: ClassVar[tuple[str, ...]] = ("Interrupt",)
    rules: tuple[Rule, ...] = (
        Rule("apply_patch", "write", ("paths",)),
        Rule("view_image", "read", ("path",)),
        *(Rule(tool, "read") for tool in ("update_plan", "collaborationspawn_agent")),
        Rule("Bash", "execute"),
    )

    def folder(self) -> Path:
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")

    def hooks_file(self, project: Path | None) -> Path:
        return (project / ".codex" if project else self.folder()) / "hooks.json"

    def configure(self, files: Files, setup: Setup | None, project: Path | None) -> None:
        hooks, entry = self.hooks_file(project), setup and server_entry(setup)
        files.read_json(hooks, strict=True)  # Refuse what Codex would.
        self.set_hooks(files, setup, project)
        files.edit_toml(
            hooks.with_name("config.toml"), lambda c: put(c, "mcp_servers", "hardwon", entry)
        )
        set_skill(files, hooks.with_name("skills"), setup)
        set_console_skill(files, hooks.parent, setup)

    def why_untrusted(self, files: Files, project: Path | None, checkout: Path) -> str:
        is_trusted = trusts_our_hooks(
            files, self.folder() / "config.toml", self.hooks_file(project)
        )
        return "" if is_trusted else self.after_install

    def session_of_call(self, meta: Mapping[str, Any], environment: Mapping[str, str]) -> str:
        return str(meta.get("sessionId") or "")

    def transcripts(self, checkout: Path) -> Iterator[Transcript]:
        from . import history  # Here, because no hook needs it.

        return history.listed(self.name, self.folder(), checkout)

    def read_transcript(
        self, transcript: Transcript, checkout: Path, reading: Reading | None = None
    ) -> Iterator[Observation]:
        from . import history

        return history.read(transcript, reading)

    def skills_called(self, prompt: str) -> list[Loaded]:
        found = re.findall(_MENTION, prompt)
        return [Loaded(name=name, folder=folder) for name, folder in found]

    def paths_in(self, payload: Payload, given: dict[str, Any]) -> dict[str, Any]:
        is_patch = payload.tool_name == "apply_patch"
        return {"paths": paths_of(str(given.get("command")))} if is_patch else given

    def read_tool(self, payload: Payload) -> AnyActivity | None:
        if payload.hook_event_name == "PreToolUse":
            if not payload.tool_name.endswith("spawn_agent"):
                return None
            task = decode(payload.tool_input, _Task)
            return Delegated(task=f"{task.task_name.replace('_', ' ')}\n{task.message}")
        match payload.tool_name:
            case "Bash":
                return _read_command(payload)
            case "apply_patch":
                return _read_edit(payload)
            case _:
                return None


def _read_command(payload: Payload) -> Ran:
    """The payload has no exit code, and of a slow command only the last piece of output."""
    command = decode(payload.tool_input, _Input).command
    output = decode(payload.tool_response, str)
    execution = find_execution(payload.transcript_path, payload.tool_use_id)
    if execution:
        return read_execution(command, output, execution)
    return Ran(command=command, output=output)


def _read_edit(payload: Payload) -> Edited:
    """The transcript's account goes first: an import of it must not contradict this one."""
    patch = decode(payload.tool_input, _Input).command
    execution = find_execution(payload.transcript_path, payload.tool_use_id)
    if execution and execution.changes:
        return read_changes(execution.changes)
    return read_patch(patch, payload.cwd)


BRIDGE = Codex()
