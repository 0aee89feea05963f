"""What DSH's messages and results mean, from the plugin and from a transcript alike."""

import os.path
import re

from msgspec import Struct, field

from ...protocol.errors import UNKNOWN_CONVERSATION
from ...protocol.events import (
    AnyActivity,
    Edited,
    Interrupted,
    Loaded,
    Observation,
    Ran,
    Read,
    Stopped,
    Unrecognised,
)
from ..hooks.edits import from_texts
from ..hooks.payloads import convert
from ..hooks.plugins import Block, Call, Where, folder_of_skill, text_in

SHELLS = ("bash", "pwsh")
OUR_TOOLS = "mcp__hardwon__"

# What DSH adds to the output of a command.
_EXIT_CODE = re.compile(r"\n\[exit code: (-?\d{1,10})\]\Z")
_TIMED_OUT = re.compile(r"(?m)^\[timed out after \d+ms\]$")
_GOES_ON = re.compile(r"(?m)\Astarted background job |^\[still running after \d+ms; moved to ")
_KILLED = re.compile(r"(?m)^\[(?:killed by signal|stopped): .*\]$")
_FILLER = re.compile(r"(?m)^\[stderr\]\n|\A\(no output\)$")


class Reason(Struct):
    """Where a message came from, or why a turn ended."""

    kind: str = ""
    reason: "Reason | str | None" = None


class Message(Struct):
    id: str
    content: list[Block]
    source: Reason


class Meta(Struct):
    cwd: str = ""
    path: str = ""


class Result(Struct, rename="camel"):
    content: list[Block]
    is_error: bool = False
    meta: Meta = field(default_factory=Meta)
    code: str = ""  # Of the error.
    exit_code: int | None = None


class _Command(Struct):
    command: str
    workdir: str | None = None
    sandbox_permissions: object = None


class _Skill(Struct):
    name: str


class _File(Struct):
    file_path: str
    old_string: str = ""
    new_string: str = ""
    content: str = ""


def prompt(where: Where, message: Message, at: float | None = None) -> list[Observation]:
    """Cards and the host's own remarks are messages of the user too, but from other sources."""
    if message.source.kind != "user":
        return []
    # To a subagent's task DSH adds a block on how to report back.
    blocks = message.content[:1] if where.agent else message.content
    return where.prompted(message.id, text_in(blocks), at)


def turn_end(
    where: Where, turn: int, reason: Reason, answer: list[Block], at: float | None = None
) -> Observation:
    by_user = reason.kind == "aborted" and reason.reason == Reason("user")
    activity = Interrupted() if by_user else Stopped(answer=text_in(answer))
    return where.saw(f"turn-{turn}", activity, at)


def ended_by_itself(output: str) -> bool:
    return not any(mark.search(output) for mark in (_TIMED_OUT, _GOES_ON, _KILLED))


def tool(call: Call, result: Result, at: float | None = None) -> list[Observation]:
    activity: AnyActivity
    text, cwd = text_in(result.content), ""
    if call.tool.startswith(OUR_TOOLS) and result.is_error and UNKNOWN_CONVERSATION in text:
        activity = Unrecognised()
    elif result.code.startswith(("ABORTED", "INVALID_ARGS")):
        return []  # Only the end of the turn says who aborted it.
    elif call.tool in SHELLS:
        given = convert(call.input, _Command)
        activity = _command(given, result, text)
        cwd = result.meta.cwd or os.path.normpath(os.path.join(call.cwd, given.workdir or ""))
    elif call.tool in ("read", "edit", "write") and not result.is_error:
        activity = _file(call, result, text)
    elif call.tool == "skill" and not result.is_error:
        name = convert(call.input, _Skill).name
        activity = Loaded(name=name, folder=folder_of_skill(text, last=False))
    else:
        return []
    return [call.saw(call.call, activity, at, cwd)]


def _command(given: _Command, result: Result, text: str) -> Ran:
    command, elevated = given.command, bool(given.sandbox_permissions)
    if result.is_error:  # A command that fails is no error, so this one never ran.
        return Ran(command=command, output="", cut_short="denied", elevated=elevated)
    stated = _EXIT_CODE.search(text)
    exit_code = int(stated[1]) if stated and result.exit_code is None else result.exit_code
    goes_on = exit_code is None and _GOES_ON.search(text)
    return Ran(
        command=command,
        output=_FILLER.sub("", _EXIT_CODE.sub("", text)),
        exit_code=exit_code,
        cut_short="background" if goes_on else "timed out" if _TIMED_OUT.search(text) else None,
        elevated=elevated,
    )


def _file(call: Call, result: Result, text: str) -> Read | Edited:
    given = convert(call.input, _File)
    path = result.meta.path or os.path.join(call.cwd, given.file_path)
    if call.tool == "read":
        return Read(path=path)
    created = call.tool == "write" and "\nCreated file\n" in text
    edit = from_texts(path, given.old_string, given.content or given.new_string, created)
    return Edited(edits=(edit,))
