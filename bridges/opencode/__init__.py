"""OpenCode, 1 and 2. They share their folders, and differ in their plugins and tools."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from ...protocol.bridge import SHARED_SKILLS, Files, Settings, Setup
from ...protocol.events import Compacted, Interrupted, Loaded, Observation, Stopped
from ...protocol.past import Reading, Transcript
from ...protocol.tasks import Rule, ToolCall
from ..codex.patches import paths_of
from ..hooks.models import with_model
from ..hooks.payloads import decode
from ..hooks.plugins import Call, PluginHost, Where
from ..settings import console_step
from ..settings.registering import put, set_skill
from . import records


class _Prompt(Where, kw_only=True):
    start: str = ""
    call: str
    text: str


class _Finished(Where, kw_only=True):
    call: str
    tool: str
    state: records.State


class _Stop(Where, kw_only=True):
    call: str = ""
    text: str = ""
    model: str = ""
    reason: str = ""  # Why it was interrupted.


class _Config(Struct):
    mcp: Settings = {}


class OpenCode(PluginHost):
    name: str = "opencode"
    program: str = "opencode"
    skills_folder: str = SHARED_SKILLS
    after_install: str = "Restart OpenCode if it is running; in version 2, its service too."

    shells: ClassVar[tuple[str, ...]] = records.SHELLS
    file_tools: ClassVar[tuple[str, ...]] = (*records.ON_ONE_FILE, *records.PATCHES, "skill")
    errors: ClassVar[tuple[str, ...]] = (*PluginHost.errors, records.REFUSED_WITH_WORDS)
    # Rules go by a tool's name in all hosts at once. So `intent` names arguments as the others do.
    rules: tuple[Rule, ...] = (
        Rule("read", "read", ("file_path",)),
        *(Rule(tool, "read", ("path",)) for tool in ("glob", "grep")),
        *(Rule(tool, "read") for tool in ("todowrite", "question", "skill", "task", "subagent")),
        *(Rule(tool, "write", ("file_path",)) for tool in ("edit", "write")),
        *(Rule(tool, "write", ("paths",)) for tool in records.PATCHES),
        *(Rule(tool, "execute") for tool in (*records.SHELLS, "execute")),
        *(Rule(tool, "network") for tool in ("webfetch", "websearch")),
    )

    def translate(self, event: str, payload: str) -> list[Observation]:
        match event:
            case "prompt":
                prompt = decode(payload, _Prompt)
                return prompt.started(prompt.start) + records.prompt(
                    prompt, prompt.call, prompt.text
                )
            case "after-tool":
                finished = decode(payload, _Finished)
                return records.read(finished, finished.call, finished.tool, finished.state)
            case "stop":
                stop = decode(payload, _Stop)
                by_user = stop.reason == "user"
                end = stop.saw(stop.call, Interrupted() if by_user else Stopped(answer=stop.text))
                return with_model([end], stop.model)
            case "compaction":
                where = decode(payload, Where)
                return [where.saw("", Compacted()), *where.started("compact")]
            case _:
                return []

    def skills_called(self, prompt: str) -> list[Loaded]:
        """It puts the skill's text in the prompt, where `translate` finds it."""
        return []

    def intent(self, payload: str) -> ToolCall | None:
        call = decode(payload, Call)
        if records.is_ours(call.tool):
            return None
        given = call.arguments
        if call.tool in records.PATCHES:
            given = {"paths": paths_of(str(given.get("patchText")))}
        elif call.tool in records.ON_ONE_FILE:
            # Each version ignores the other's name for it, so both must be inside.
            given = {"file_path": [given[name] for name in ("filePath", "path") if name in given]}
        return call.intent(given, is_shell=call.tool in (*self.shells, "execute"))

    def session_of_call(self, meta: Mapping[str, Any], environment: Mapping[str, str]) -> str:
        return str(meta.get("ai.opencode/sessionID") or "")

    def folder(self) -> Path:
        usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
        return Path(os.environ.get("OPENCODE_CONFIG_DIR") or usual)

    def data_folder(self) -> Path:
        return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "opencode")

    def _folder_of(self, project: Path | None) -> Path:
        return project / ".opencode" if project else self.folder()

    def configure(self, files: Files, setup: Setup | None, project: Path | None) -> None:
        folder = self._folder_of(project)
        self.set_plugin(files, folder / "plugins/hardwon.js", setup)
        set_skill(files, folder / "skills", setup)
        prompt = setup and console_step.prompt(f"!`{console_step.line(setup)}`")
        command = folder / f"commands/{console_step.NAME}.md"
        files.write(command, prompt and console_step.markdown(prompt, {}))
        # OpenCode reads both. Unless told, version 2 hides a server's tools behind a script tool.
        plain, commented = folder / "opencode.json", folder / "opencode.jsonc"
        is_commented = files.read(commented) and not files.read(plain)
        used, other = (commented, plain) if is_commented else (plain, commented)
        entry = setup and {"type": "local", "command": setup.server, "codemode": False}
        files.edit_json(used, _Config, lambda config: put(config, "mcp", "hardwon", entry))
        files.edit_json(other, _Config, lambda config: put(config, "mcp", "hardwon", None))

    def installed_hook(self, files: Files, project: Path | None) -> list[str]:
        return self.hook_in(files, self._folder_of(project) / "plugins/hardwon.js")

    def transcripts(self, checkout: Path) -> Iterator[Transcript]:
        from . import history  # Here, because no hook needs it.

        data, named = self.data_folder(), os.environ.get("OPENCODE_DB")
        for database in [data / named] if named else sorted(data.glob("opencode*.db")):
            yield from history.listed(self.name, database, checkout)

    def read_transcript(
        self, transcript: Transcript, checkout: Path, reading: Reading | None = None
    ) -> Iterator[Observation]:
        from . import history

        return history.read(transcript, reading)


BRIDGE = OpenCode()
