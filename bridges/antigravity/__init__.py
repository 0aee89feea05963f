"""Google's Antigravity. It is built from documented shapes, and has not run against the host."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, field, json

from ...protocol.bridge import SHARED_SKILLS, Files, Settings, Setup
from ...protocol.errors import HardwonError
from ...protocol.events import Loaded, Observation
from ...protocol.past import Reading, Transcript
from ...protocol.tasks import Rule, ToolCall
from ..settings.registering import hook_line, put, server_entry, set_skill, through_shell
from . import agent, hooks
from .conversation import parent_of

_SURFACES = ("antigravity-cli", "antigravity", "antigravity-ide")
_NOTHING = "{}"  # Any other output, or none, is an error to the host.
_TIMEOUT_S = 10  # The client keeps a shorter deadline of its own.


class _Handler(Struct):
    command: str = ""


class _Events(Struct):
    before_model: list[_Handler] = field(name="PreInvocation", default_factory=list[_Handler])


class _Hooks(Struct):
    hardwon: _Events | None = None


class _Servers(Struct, rename="camel"):
    mcp_servers: Settings = {}


def _surfaces() -> list[Path]:
    return [Path.home() / ".gemini" / name for name in _SURFACES]


def _plugin(project: Path | None) -> Path:
    return (project / ".agents" if project else Path.home() / ".gemini/config") / "plugins/hardwon"


def _settings(project: Path | None) -> Path:
    """A project has only the plugin. The user's holds just the skill, or hooks would run twice."""
    return _plugin(project) if project else Path.home() / ".gemini/config"


class Antigravity:
    name: str = "antigravity"
    program: str = "agy"
    skills_folder: str = SHARED_SKILLS
    after_install: str = (
        "Restart Antigravity. For the console's panel, enable the sidecar `hardwon/panel` in its "
        "desktop app. This bridge has not been verified on a live host."
    )
    context_lasts_s: float = 0
    guard_event: str = ""
    rules: tuple[Rule, ...] = (
        Rule("read_file", "read", ("Path",)),
        Rule("view_file", "read", ("AbsolutePath",)),
        *(Rule(tool, "write", ("Path",)) for tool in ("edit_file", "write_file")),
        *(
            Rule(tool, "write", ("TargetFile",))
            for tool in ("replace_file_content", "multi_replace_file_content", "write_to_file")
        ),
        Rule("run_command", "execute"),
    )

    def translate(self, event: str, payload: str) -> list[Observation]:
        return hooks.translate(event, payload)

    def skills_called(self, prompt: str) -> list[Loaded]:
        """Its agent views the file."""
        return []

    def hears(self, event: str) -> bool:
        return event == "PreInvocation"

    def reply(self, event: str, context: str) -> bytes:
        steps = {"injectSteps": [{"ephemeralMessage": context}]}
        return json.encode(steps) if context and self.hears(event) else _NOTHING.encode()

    def intent(self, payload: str) -> ToolCall | None:
        """No hook asks before a call, so there is none to judge or to deny."""
        return None

    def denial(self, reason: str) -> bytes:
        return _NOTHING.encode()

    def session_of_call(self, meta: Mapping[str, Any], environment: Mapping[str, str]) -> str:
        own = str(meta.get("antigravity.google/conversation_id") or "")
        parents = (parent_of(surface / "brain", own) for surface in _surfaces())
        return next(filter(None, parents), own)

    def folder(self) -> Path:
        """Not `~/.gemini` itself, which Gemini CLI makes too."""
        return next((each for each in _surfaces() if each.is_dir()), _surfaces()[0])

    def configure(self, files: Files, setup: Setup | None, project: Path | None) -> None:
        def set_hooks(settings: Settings) -> None:
            if setup:
                settings["hardwon"] = {event: [_handler(setup, event)] for event in hooks.EVENTS}
            else:
                settings.pop("hardwon", None)

        def set_server(settings: Settings) -> None:
            put(settings, "mcpServers", "hardwon", setup and server_entry(setup))

        files.edit_json(_settings(project) / "hooks.json", _Hooks, set_hooks)
        files.edit_json(_settings(project) / "mcp_config.json", _Servers, set_server)
        files.write(_plugin(project) / "plugin.json", '{"name": "hardwon"}\n' if setup else None)
        set_skill(files, _plugin(project) / "skills", setup)
        if not project:
            files.write(Path.home() / agent.FILE, agent.TEXT if setup else None)
            files.write(_plugin(None) / "sidecars/panel/sidecar.json", setup and _sidecar(setup))

    def installed_hook(self, files: Files, project: Path | None) -> list[str]:
        settings = files.read_json(_settings(project) / "hooks.json", _Hooks)
        ours: Settings = settings.get("hardwon") or {}
        lines = [handler.get("command", "") for handler in ours.get("PreInvocation", [])]
        return through_shell(lines[0]) if lines else []

    def why_untrusted(self, files: Files, project: Path | None, checkout: Path) -> str:
        return ""

    def transcripts(self, checkout: Path) -> Iterator[Transcript]:
        from . import history  # Here, because no hook needs it.

        for surface in _surfaces():
            yield from history.listed(self.name, surface, checkout)

    def read_transcript(
        self, transcript: Transcript, checkout: Path, reading: Reading | None = None
    ) -> Iterator[Observation]:
        from . import history

        return history.read(transcript, reading)


def _sidecar(setup: Setup) -> str:
    program, *arguments = (*setup.program, "sidecar", str(setup.home))
    view = {"path": "/", "entrypoint": "SIDECAR_UI_ENTRYPOINT_AUX_PANE", "title": "Hardwon"}
    sidecar = {
        "command": program,
        "args": arguments,
        "restart_policy": "always",
        "has_web_ui": True,
        "ui_config": {"display_name": "Hardwon", "views": [view]},
    }
    return json.format(json.encode(sidecar).decode()) + "\n"


def _handler(setup: Setup, event: str) -> Settings:
    if sys.platform == "win32":
        raise HardwonError(
            "On Windows, Antigravity runs hooks through cmd, which is not supported."
        )
    line = hook_line(setup, event, _NOTHING, otherwise=_NOTHING)
    return {"type": "command", "command": line, "timeout": _TIMEOUT_S}


BRIDGE = Antigravity()
