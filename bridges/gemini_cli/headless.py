"""Gemini CLI as a provider."""

import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from ...protocol.bridge import Settings
from ...protocol.provider import Inquiry, Usage
from ..answers import Report, Tokens, is_refusal, other_model
from ..headless import COMMON_VARIABLES, Command, Headless, Run, RunPlace
from ..headless.texts import prompt_for, records, with_schema
from ..settings.files import Draft

_FULL_NAME = re.compile(r"gem\w+-\d")  # Any other is an alias.
_NOBODY = "hardwon-none"  # An empty list would allow all.


class _Named(Struct):
    name: str = ""


class _Settings(Struct):
    model: _Named | None = None


class _Error(Struct):
    message: str = ""


class _Count(Struct):
    input_tokens: Tokens = 0
    total_tokens: Tokens = 0  # Only this has the model's thoughts.
    output_tokens: Tokens = 0
    cached: Tokens = 0


class _Stats(_Count):
    models: dict[str, _Count] = {}


class _Record(Struct):
    type: str
    role: str = ""
    content: str = ""
    tool_name: str = ""
    status: str = ""
    severity: str = ""
    message: str = ""
    error: _Error = field(default_factory=_Error)
    stats: _Stats = field(default_factory=_Stats)


class GeminiCli(Headless):
    program: str = "gemini"
    overhead: int = 2_000
    variables: tuple[str, ...] = (
        *("GEMINI_CLI_HOME", "GEMINI_MODEL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"),
        *("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
        *COMMON_VARIABLES,
    )

    async def command(self, inquiry: Inquiry, place: RunPlace) -> Command:
        # It takes these from no option, and another file would displace an administrator's.
        place.write(f"{place.folder.name}/.gemini/settings.json", _settings(inquiry))
        arguments = [
            *("--output-format=stream-json", "--approval-mode=default", "--extensions=none"),
            f"--allowed-mcp-server-names={_NOBODY}",
            f"--model={inquiry.model or _default_model(place)}",
        ]
        variables = {
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_SYSTEM_MD": place.write("instructions.md", with_schema(inquiry)),
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_SANDBOX": "false",  # A container would outlive the run.
            "NO_BROWSER": "true",
        }
        return Command(arguments, variables, prompt_for(inquiry))

    def read(self, seen: Run, inquiry: Inquiry) -> Report | None:
        reply, tool, error = "", "", ""
        for record in records(seen.out, _Record):
            reply += record.content if record.role == "assistant" else ""
            tool = tool or record.tool_name
            error = record.message if record.severity == "error" else error
            if record.type != "result":
                continue
            stats = record.stats
            output = max(stats.total_tokens - stats.input_tokens, stats.output_tokens)
            ran = [name for name, used in stats.models.items() if used.total_tokens]
            named = inquiry.model if _FULL_NAME.match(inquiry.model) else ""
            others = (other_model(named, name.removesuffix("-customtools")) for name in ran)
            return Report(
                reply=reply if record.status == "success" and not error else None,
                error=record.error.message or error,
                usage=Usage(input=stats.input_tokens, cached=stats.cached, output=output),
                model=ran[-1] if ran else "",
                substitute=next(filter(None, others), ""),
                tool=tool,
                began=bool(reply),
                refused=is_refusal(256 + (seen.status or 0)),  # It exits with the HTTP status.
            )
        return None

    async def tidy(self, place: RunPlace, seen: Run) -> None:
        """It always writes a transcript, into a folder that it names after the working one."""
        for mark in _folder(place).glob(f"*/{place.folder.name}*/.project_root"):
            with suppress(OSError, ValueError):
                if place.folder.samefile(mark.read_text().strip()):
                    shutil.rmtree(mark.parent)


def _folder(place: RunPlace) -> Path:
    return Path(place.environment.get("GEMINI_CLI_HOME") or place.home, ".gemini")


def _default_model(place: RunPlace) -> str:
    """`auto` would first pay another model to read the packet, and may fall back on a third."""
    settings = Draft().read_json(_folder(place) / "settings.json", _Settings)
    model: Settings = settings.get("model") or {}
    name: str = place.environment.get("GEMINI_MODEL") or model.get("name") or "auto"
    return "pro" if name.startswith("auto") else name


def _settings(inquiry: Inquiry) -> dict[str, Any]:
    # Thoughts count against the cap, and each family has its own way to keep them short.
    overrides = [
        {"match": match, "modelConfig": {"generateContentConfig": config}}
        for match, config in (
            ({"isChatModel": True}, {"maxOutputTokens": inquiry.most_output}),
            ({"model": "chat-base-2.5"}, {"thinkingConfig": {"thinkingBudget": 512}}),
            ({"model": "chat-base-3"}, {"thinkingConfig": {"thinkingLevel": "LOW"}}),
        )
    ]
    return {
        "tools": {"core": [], "discoveryCommand": ""},
        "mcp": {"serverCommand": ""},
        "hooksConfig": {"enabled": False},
        "skills": {"enabled": False},
        "experimental": {"enableAgents": False, "autoMemory": False},
        "context": {"includeDirectoryTree": False, "loadMemoryFromIncludeDirectories": False},
        "general": {"maxAttempts": 2, "enableAutoUpdate": False},
        "billing": {"overageStrategy": "never"},
        "model": {"maxSessionTurns": 1, "skipNextSpeakerCheck": True},
        "modelConfigs": {"customOverrides": overrides},
    }


PROVIDER = GeminiCli()
