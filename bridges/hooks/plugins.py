"""What the hosts share that take a JavaScript plugin in place of hook commands.

The plugin copies fields from the host's objects, sends them to the hook client as one of the events
`prompt`, `before-tool`, `after-tool`, `compaction` and `stop`, and hands back the reply.
"""

import json
import math
import re
from pathlib import Path
from typing import Any, ClassVar

from msgspec import DecodeError, Struct
from msgspec.json import decode as decode_json

from ...protocol.bridge import Files, Setup
from ...protocol.errors import UNKNOWN_CONVERSATION
from ...protocol.events import AnyActivity, Delegated, Observation, Prompted, Started
from ...protocol.tasks import GUARD_IS_DOWN, ToolCall
from ...protocol.text import without_lone_surrogates
from ..settings import console_step
from ..settings.registering import hook_line, through_shell
from ..transcripts.reading import path_of
from .payloads import possible_paths, searched_paths

_HEADING = "// Written by `hardwon install`, which undoes any change.\nconst SETUP = "


class Where(Struct, kw_only=True):
    """Each payload begins with these."""

    session: str  # For a subagent, the conversation that it works for.
    agent: str = ""
    cwd: str

    def key(self, call: str) -> str:
        """Some providers number calls from 1, in a subagent as in its parent."""
        return f"{self.agent}-{call}" if self.agent and call else call

    def saw(
        self, call: str, activity: AnyActivity, at: float | None = None, cwd: str = ""
    ) -> Observation:
        return Observation(
            session=self.session,
            agent=self.agent,
            cwd=cwd or self.cwd,
            call=self.key(call),
            activity=activity,
            at=at,
        )

    def started(self, source: str, at: float | None = None) -> list[Observation]:
        """A subagent starts with its task instead."""
        return [self.saw("", Started(source=source), at)] if source and not self.agent else []

    def prompted(self, call: str, text: str, at: float | None = None) -> list[Observation]:
        """A subagent's task comes as a prompt, but no person wrote it."""
        if not self.agent:
            is_request = text and not console_step.is_taken(text)
            return [self.saw(call, Prompted(text=text), at)] if is_request else []
        parent = Where(session=self.session, cwd=self.cwd)
        return [
            parent.saw(call, Delegated(task=text), at),
            self.saw(call, Started(source="subagent"), at),
        ]


class Call(Where, kw_only=True):
    call: str
    tool: str
    input: object = None  # As the model wrote it.

    @property
    def arguments(self) -> dict[str, Any]:
        given: Any = self.input
        return given if isinstance(self.input, dict) else {}

    def intent(self, arguments: dict[str, Any], is_shell: bool) -> ToolCall:
        if self.tool in ("glob", "grep"):
            pattern = arguments.get("pattern" if self.tool == "glob" else "include")
            arguments = {"path": searched_paths(arguments.get("path") or self.cwd, pattern)}
        return ToolCall(
            session=self.session,
            agent=self.agent,
            cwd=self.cwd,
            call=self.key(self.call),
            tool=self.tool,
            is_shell=is_shell,
            arguments=possible_paths(arguments),
        )


class Block(Struct):
    type: str = ""
    text: str = ""


def text_in(blocks: list[Block]) -> str:
    return "\n".join(block.text for block in blocks if block.type == "text")


def folder_of_skill(text: str, last: bool = True) -> str:
    """As both hosts state it with a skill's text, which may itself hold such a line."""
    stated = re.findall(r"(?m)^Base directory for this skill: (.+)$", text)
    return path_of(stated[-1 if last else 0]) if stated else ""


def stored_text(data: bytes) -> str:
    return without_lone_surrogates(data.decode(errors="replace"))


class _Installed(Struct):
    clients: tuple[list[str], list[str]]


class PluginHost:
    """A bridge, but for what a host's payloads mean and where its files are."""

    name: str
    # The results that the plugin forwards: all of a shell, those of a file tool that worked, and
    # errors that hold certain words.
    shells: ClassVar[tuple[str, ...]]
    file_tools: ClassVar[tuple[str, ...]]
    errors: ClassVar[tuple[str, ...]] = (UNKNOWN_CONVERSATION,)
    context_lasts_s: float = math.inf
    guard_event: str = "before-tool"

    def hears(self, event: str) -> bool:
        return event in ("prompt", "after-tool")

    def reply(self, event: str, context: str) -> bytes:
        return json.dumps({"context": context}).encode() if context else b""

    def denial(self, reason: str) -> bytes:
        return json.dumps({"deny": reason}).encode()

    def why_untrusted(self, files: Files, project: Path | None, checkout: Path) -> str:
        return ""

    def set_plugin(self, files: Files, file: Path, setup: Setup | None) -> None:
        if not setup:
            return files.write(file, None)
        guard = [self.guard_event, "", self.denial(GUARD_IS_DOWN).decode()]
        values = {
            "clients": setup.clients,
            "guard": guard if setup.guard else None,
            "shells": self.shells,
            "fileTools": self.file_tools,
            "errors": self.errors,
            "console": console_step.command(setup),
        }
        here = Path(__file__).parent
        sources = (here / "forward.mjs", here.with_name(self.name) / "plugin.mjs")
        # JSON in ASCII is a JavaScript literal of one line, whatever a path holds.
        parts = [f"{_HEADING}{json.dumps(values)};\n", *(s.read_text("utf-8") for s in sources)]
        return files.write(file, "\n".join(parts))

    def hook_in(self, files: Files, file: Path) -> list[str]:
        """What the plugin in `file` runs at a prompt."""
        values = files.read(file).removeprefix(_HEADING).partition(";\n")[0]
        try:
            clients = decode_json(values, type=_Installed).clients
        except DecodeError:
            return []
        setup = Setup(home=file.parent, clients=clients, server=[], guard=False)
        return through_shell(hook_line(setup, "prompt"))
