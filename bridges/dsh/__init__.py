"""DeepSeek Harness."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from msgspec import field

from ...protocol.bridge import SHARED_SKILLS, Files, Setup
from ...protocol.errors import HardwonError
from ...protocol.events import Compacted, Loaded, Observation
from ...protocol.past import Reading, Transcript
from ...protocol.tasks import Rule, ToolCall
from ..hooks.models import with_model
from ..hooks.payloads import decode
from ..hooks.plugins import Block, Call, PluginHost, Where
from ..settings.registering import server_entry, set_skill
from . import records

_RUN_CODE = ("run_code", "workflow")
_HARMLESS = (
    *("todo_write", "skill", "exit_plan_mode", "working_directory", "job_list", "job_output"),
    *("subagent", "subagent_fork", "list_agents", "send_message", "interrupt_agent"),
    *("create_goal", "get_goal", "update_goal"),
)
# It tells DSH's web and desktop apps of the plugin's part for the browser.
_PACKAGE = {
    "name": "hardwon",
    "private": True,
    "type": "module",
    "exports": {".": "./index.mjs", "./client": "./client.js", "./package.json": "./package.json"},
    "dsh": {"client": {"platform": "web"}},
}


class _Prompt(Where, kw_only=True):
    start: str = ""
    messages: list[records.Message]


class _Finished(Call, kw_only=True):
    result: records.Result


class _Stop(Where, kw_only=True):
    turn: int
    model: str = ""
    reason: records.Reason = field(default_factory=records.Reason)
    answer: list[Block] = field(default_factory=list[Block])


class _Compaction(Where, kw_only=True):
    call: str = ""


class Dsh(PluginHost):
    name: str = "dsh"
    program: str = "dsh"
    skills_folder: str = SHARED_SKILLS
    after_install: str = "Restart DSH if it is running."

    shells: ClassVar[tuple[str, ...]] = records.SHELLS
    file_tools: ClassVar[tuple[str, ...]] = ("read", "edit", "write", "skill")
    rules: tuple[Rule, ...] = (
        *(Rule(tool, "read", ("file_path",)) for tool in ("read", "read_image")),
        *(Rule(tool, "read", ("path",)) for tool in ("glob", "grep")),
        *(Rule(tool, "read") for tool in _HARMLESS),
        *(Rule(tool, "write", ("file_path",)) for tool in ("edit", "write")),
        *(Rule(tool, "execute") for tool in (*records.SHELLS, *_RUN_CODE, "job_kill")),
        *(Rule(tool, "network") for tool in ("web_fetch", "web_search")),
    )

    def translate(self, event: str, payload: str) -> list[Observation]:
        match event:
            case "prompt":
                step = decode(payload, _Prompt)
                prompts = [seen for each in step.messages for seen in records.prompt(step, each)]
                return step.started(step.start) + prompts
            case "after-tool":
                finished = decode(payload, _Finished)
                return records.tool(finished, finished.result)
            case "stop":
                stop = decode(payload, _Stop)
                end = records.turn_end(stop, stop.turn, stop.reason, stop.answer)
                return with_model([end], stop.model)
            case "compaction":
                compaction = decode(payload, _Compaction)
                return [compaction.saw(compaction.call, Compacted())]
            case _:
                return []

    def skills_called(self, prompt: str) -> list[Loaded]:
        return [Loaded(name=name) for name in re.findall(r"(?<!\S)/([a-z0-9-]+)(?!\S)", prompt)]

    def intent(self, payload: str) -> ToolCall | None:
        call = decode(payload, Call)
        if call.tool.startswith(records.OUR_TOOLS):
            return None
        return call.intent(call.arguments, is_shell=call.tool in (*self.shells, *_RUN_CODE))

    def session_of_call(self, meta: Mapping[str, Any], environment: Mapping[str, str]) -> str:
        return ""

    def folder(self) -> Path:
        return Path(os.environ.get("DSH_HOME") or Path.home() / ".dsh").absolute()

    @property
    def _plugin(self) -> Path:
        return self.folder() / "hardwon/index.mjs"

    @property
    def _patch(self) -> Path:
        return self.folder() / "cordis.patch.yml"

    def configure(self, files: Files, setup: Setup | None, project: Path | None) -> None:
        from .patch_file import set_our_row  # Here, because no hook needs YAML.

        if project:
            raise HardwonError("DSH has no plugins for one project. Leave out `--project`.")
        self.set_plugin(files, self._plugin, setup)
        button = Path(__file__).with_name("client.js").read_text("utf-8")
        files.write(self._plugin.with_name("client.js"), setup and button)
        files.write(self._plugin.with_name("package.json"), setup and json.dumps(_PACKAGE) + "\n")
        set_our_row(files, self._patch, setup and {"insert": self._entries(setup)})
        set_skill(files, self.folder() / "skills", setup)

    def _entries(self, setup: Setup) -> list[dict[str, object]]:
        server = {"serverName": "hardwon", "transport": "stdio"} | server_entry(setup)
        server["args"] = [*server["args"], "--shared"]  # One process serves many projects.
        return [
            {"id": "hardwon", "name": self._plugin.as_uri()},
            {"id": "hardwon-mcp", "name": "@deepseek-ai/dsh-mcp-client", "config": server},
        ]

    def installed_hook(self, files: Files, project: Path | None) -> list[str]:
        is_named = not project and self._plugin.as_uri() in files.read(self._patch)
        return self.hook_in(files, self._plugin) if is_named else []

    def transcripts(self, checkout: Path) -> Iterator[Transcript]:
        from . import history  # Here, because no hook needs it.

        return history.listed(self.name, self.folder() / "sessions", checkout)

    def read_transcript(
        self, transcript: Transcript, checkout: Path, reading: Reading | None = None
    ) -> Iterator[Observation]:
        from . import history

        return history.read(transcript, reading)


BRIDGE = Dsh()
