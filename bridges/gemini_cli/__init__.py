"""Google's Gemini CLI."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, json

from ...protocol.bridge import SHARED_SKILLS, Files, Setup
from ...protocol.errors import UNKNOWN_CONVERSATION
from ...protocol.events import (
    AnyActivity,
    Compacted,
    Ended,
    Loaded,
    Observation,
    Prompted,
    Started,
    Stopped,
    Unrecognised,
)
from ...protocol.past import Reading, Transcript
from ...protocol.tasks import GUARD_IS_DOWN, Rule, ToolCall
from ..hooks.models import last_model_in, with_model
from ..hooks.payloads import decode
from ..settings.hook_groups import first_of_ours
from . import guard, settings, tools
from .prompts import typed_in

# The host escapes both signs in a hook's text, and a command must be copied with the real ones.
_ESCAPES = "[hardwon] Above, &lt; and &gt; stand for the less-than and greater-than signs."


class _Server(Struct):
    server_name: str = ""


class _Payload(Struct, kw_only=True):
    hook_event_name: str
    session_id: str
    cwd: str
    transcript_path: str | None = None
    source: str | None = None
    reason: str | None = None
    trigger: str | None = None
    prompt: str | None = None
    prompt_response: str | None = None
    tool_name: str = ""
    tool_input: Raw = Raw(b"{}")
    tool_response: Raw = Raw(b"{}")
    mcp_context: _Server | None = None

    @property
    def calls_hardwon(self) -> bool:
        """A tool's name cannot tell: a server called `hardwon_x` gives its tools our prefix."""
        return bool(self.mcp_context and self.mcp_context.server_name == settings.SERVER)


class GeminiCli:
    name: str = "gemini-cli"
    program: str = "gemini"
    skills_folder: str = SHARED_SKILLS
    after_install: str = (
        "Gemini CLI runs hooks only in a folder that you trust: start `gemini` there and choose "
        "“Trust folder”. "
        "New conversations may call Hardwon's MCP tools."
    )
    context_lasts_s: float = 30 * 60  # No hook tells of an automatic compression.
    guard_event: str = "BeforeTool"
    rules: tuple[Rule, ...] = guard.RULES

    def translate(self, event: str, payload: str) -> list[Observation]:
        """The host names no call and no subagent."""
        fields = decode(payload, _Payload)
        cwd, seen = fields.cwd, _read_life_cycle(fields)
        if fields.hook_event_name == "AfterTool" and fields.calls_hardwon:
            error = decode(fields.tool_response, tools.Result).error
            seen = [Unrecognised()] if UNKNOWN_CONVERSATION in str(error) else []
        elif fields.hook_event_name == "AfterTool" and fields.tool_name in tools.RECORDED:
            given = decode(fields.tool_input, tools.Arguments)
            result = decode(fields.tool_response, tools.Result)
            cwd = given.folder(cwd)
            seen = tools.read_call(fields.tool_name, given, result, cwd)
        observed = [
            Observation(session=fields.session_id, agent="", cwd=cwd, call="", activity=each)
            for each in seen
        ]
        is_stop = fields.hook_event_name == "AfterAgent"
        return with_model(observed, is_stop and last_model_in(fields.transcript_path))

    def skills_called(self, prompt: str) -> list[Loaded]:
        """For a typed `/name` it calls its own tool."""
        return []

    def hears(self, event: str) -> bool:
        """A card at SessionStart is glued to the prompt, and a resume then drops that prompt."""
        return event in ("BeforeAgent", "AfterTool", settings.AFTER_OUR_TOOL)

    def reply(self, event: str, context: str) -> bytes:
        if context and event == settings.AFTER_OUR_TOOL:
            # The tool failed for want of a handle. Context is not added to an error, so replace it.
            return self.denial(context)
        if "<" in context or ">" in context:
            context = f"{context}\n{_ESCAPES}"
        output = {"hookEventName": event, "additionalContext": context}
        return json.encode({"hookSpecificOutput": output}) if context else b""

    def intent(self, payload: str) -> ToolCall | None:
        fields = decode(payload, _Payload)
        if fields.calls_hardwon:
            return None
        given = decode(fields.tool_input, dict[str, object])
        return ToolCall(
            session=fields.session_id,
            agent="",
            cwd=fields.cwd,
            call="",
            tool=fields.tool_name,
            is_shell=fields.tool_name == tools.SHELL,
            arguments=guard.paths_in(fields.tool_name, given, fields.cwd),
        )

    def denial(self, reason: str) -> bytes:
        return json.encode({"decision": "deny", "reason": reason})

    def session_of_call(self, meta: Mapping[str, Any], environment: Mapping[str, str]) -> str:
        return ""

    def folder(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")

    def configure(self, files: Files, setup: Setup | None, project: Path | None) -> None:
        denial = self.denial(GUARD_IS_DOWN).decode()
        settings.configure(files, self._settings_file(project), setup, denial)

    def installed_hook(self, files: Files, project: Path | None) -> list[str]:
        return first_of_ours(files, self._settings_file(project))

    def why_untrusted(self, files: Files, project: Path | None, checkout: Path) -> str:
        from . import trust  # Here, because no hook needs it.

        return trust.why_untrusted(files, self.folder(), checkout)

    def transcripts(self, checkout: Path) -> Iterator[Transcript]:
        from . import history  # Here, because no hook needs it.

        return history.listed(self.name, self.folder() / "tmp", checkout)

    def read_transcript(
        self, transcript: Transcript, checkout: Path, reading: Reading | None = None
    ) -> Iterator[Observation]:
        from . import history

        return history.read(transcript, checkout, reading)

    def _settings_file(self, project: Path | None) -> Path:
        return (project / ".gemini" if project else self.folder()) / "settings.json"


def _read_life_cycle(payload: _Payload) -> list[AnyActivity]:
    match payload.hook_event_name:
        case "SessionStart":
            return [Started(source=payload.source or "startup")]
        case "BeforeAgent" if text := typed_in(payload.prompt or ""):
            return [Prompted(text=text)]
        case "AfterAgent":
            answer = payload.prompt_response or ""
            return [Stopped(answer="" if answer == "[no response text]" else answer)]
        case "PreCompress" if payload.trigger == "manual":
            # No hook follows it, so what must be said again is asked for now, and waits.
            return [Compacted(), Started(source="compact")]
        case "SessionEnd":
            return [Ended(cleared=payload.reason == "clear")]
        case _:
            return []


BRIDGE = GeminiCli()
