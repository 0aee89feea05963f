"""Antigravity's `agy` as a provider. It is built from documented shapes, and has not run."""

import os
from collections.abc import Mapping
from contextlib import suppress

from msgspec import Struct, json

from ...protocol.errors import HardwonError
from ...protocol.provider import Access, Inquiry, Usage
from ..answers import Report, Tokens, other_model
from ..headless import COMMON_VARIABLES, Command, Headless, Run, RunPlace, home_in
from ..headless.texts import model_option, prompt_for, records, with_schema
from . import agent


class _Usage(Struct):
    input_tokens: Tokens  # Without those of the cache, as in its transcripts.
    output_tokens: Tokens
    cache_read_tokens: Tokens = 0


class _Result(Struct):
    status: str = ""
    response: str = ""
    error: object = None
    denied_actions: object = None
    finished_reason: str | None = None
    usage: _Usage | None = None


class _Step(Struct):
    step_type: str = ""
    tool_name: str = ""


class _Start(Struct):
    model: str = ""


class _Record(Struct):
    init: _Start | None = None
    step_update: _Step | None = None
    result: _Result | None = None


class Antigravity(Headless):
    program: str = "agy"
    overhead: int = 15_000  # Not measured. It allows for the host's own prompt.
    variables: tuple[str, ...] = ("DBUS_SESSION_BUS_ADDRESS", *COMMON_VARIABLES)  # For its keyring.

    def find(self, environment: Mapping[str, str]) -> str | None:
        """Its installer does not always put it on the PATH."""
        usual = [home_in(environment) / end for end in (".local/bin", "AppData/Local/agy/bin")]
        return super().find(environment) or super().find({"PATH": os.pathsep.join(map(str, usual))})

    def why_unavailable(self, access: Access, model: str) -> str:
        why = "its agent for reviews is missing or changed: run `hardwon install antigravity`"
        with suppress(OSError, ValueError):
            if (home_in(access.environment) / agent.FILE).read_text() == agent.TEXT:
                why = ""
        return super().why_unavailable(access, model) or why

    async def command(self, inquiry: Inquiry, place: RunPlace) -> Command:
        # Some releases run the default agent, with all its tools, in place of one they do not know.
        if agent.NAME not in await place.output_of("agents"):
            raise HardwonError(f"`agy agents` does not list {agent.NAME}")
        arguments = [
            *(f"--agent={agent.NAME}", "--input-format=stream-json", "--output-format=stream-json"),
            *("--disable-slash-commands", f"--print-timeout={inquiry.limit_s:.0f}s"),
            *model_option(inquiry.model),
        ]
        text = "Instructions:\n" + with_schema(inquiry).replace("@", r"\@") + prompt_for(inquiry)
        message = {"event": "user", "message": {"content": [{"type": "text", "text": text}]}}
        return Command(arguments, {}, json.encode(message).decode() + "\n")

    def read(self, seen: Run, inquiry: Inquiry) -> Report | None:
        tool = model = ""
        for record in records(seen.out, _Record):
            model = record.init.model if record.init else model
            if (step := record.step_update) and (step.tool_name or step.step_type == "tool"):
                tool = step.tool_name or "unnamed"
            if result := record.result:
                used, is_whole = result.usage, result.status == "SUCCESS"
                return Report(
                    reply=result.response if is_whole and not result.finished_reason else None,
                    error=str(result.error or result.finished_reason or ""),
                    usage=used
                    and Usage(
                        input=used.input_tokens + used.cache_read_tokens,
                        cached=used.cache_read_tokens,
                        output=used.output_tokens,
                    ),
                    model=model,
                    substitute=other_model(inquiry.model, model),
                    tool=tool or ("it was denied" if result.denied_actions else ""),
                )
        return None


PROVIDER = Antigravity()
