"""What OpenCode's prompts and tools report, from the plugin and from a transcript alike."""

import os.path
import re

from msgspec import Struct, field
from msgspec.structs import replace

from ...protocol.cards import FRAME
from ...protocol.errors import UNKNOWN_CONVERSATION
from ...protocol.events import (
    AnyActivity,
    Edited,
    Loaded,
    Observation,
    Prompted,
    Ran,
    Read,
    Unrecognised,
)
from ..codex.patches import read_patch
from ..hooks.edits import from_texts
from ..hooks.payloads import convert
from ..hooks.plugins import Block, Where, folder_of_skill, text_in

# Where they differ, version 1's name comes first.
SHELLS = ("bash", "shell")
PATCHES = ("apply_patch", "patch")
ON_ONE_FILE = ("read", "edit", "write")

REFUSED_WITH_WORDS = (
    "rejected permission to use this specific tool call with the following feedback:"
)
_TO_A_SUBAGENT = "You are a subagent spawned by another session.\n"
_AFTER_A_SKILL = r"\nBase directory for this skill: .+\nRelative paths in this skill .*"
_ABORTED = re.compile(r"Tool execution (?:aborted|interrupted)")
_REMARKS = re.compile(r"(?s)\n\n<shell_metadata>\n(?!.*<shell_metadata>)(.*)</shell_metadata>\s*\Z")


class _Metadata(Struct):
    exit: int | None = None
    timeout: bool = False
    status: str = ""
    exists: bool | None = None


class _Error(Struct):
    message: str = ""


class State(Struct):
    input: object = None
    output: str = ""  # Version 1 has this, and version 2 the next.
    content: list[Block] | str = ""
    error: _Error | str | None = None
    metadata: _Metadata = field(default_factory=_Metadata)


class _Command(Struct):
    command: str
    workdir: str | None = None


class _Change(Struct, rename="camel"):
    file_path: str = ""
    path: str = ""
    old_string: str = ""
    new_string: str = ""
    content: str = ""
    patch_text: str = ""


class _Skill(Struct):
    name: str = ""
    id: str = ""


def is_ours(tool: str) -> bool:
    """By its whole name: the tools of a server named `hardwon_x` begin alike."""
    if not tool.startswith("hardwon_"):
        return False
    from ..mcp.tools import tools_of  # Here, because few calls get this far.

    return tool.removeprefix("hardwon_") in tools_of("worker")


def prompt(where: Where, call: str, text: str, at: float | None = None) -> list[Observation]:
    # Version 1 puts a skill's text in the place of a typed `/name`. The user did not say all that.
    if not where.agent and (skill := re.search(_AFTER_A_SKILL, text)):
        folder = folder_of_skill(skill[0])
        load = Loaded(name=os.path.basename(folder), folder=folder)
        typed = f"/{load.name} {text[skill.end() :].strip()}".rstrip()
        return [where.saw(f"{call}-skill", load, at), *where.prompted(call, typed, at)]
    return where.prompted(call, text.removeprefix(_TO_A_SUBAGENT), at)


def read(
    where: Where, call: str, tool: str, state: State, at: float | None = None
) -> list[Observation]:
    error = state.error.message if isinstance(state.error, _Error) else state.error
    activity: AnyActivity
    if error is not None:
        return _read_error(where, call, tool, state, _without_card(error), at)
    if tool in SHELLS:
        given = convert(state.input, _Command)
        cwd = os.path.normpath(os.path.join(where.cwd, given.workdir or ""))
        return [where.saw(call, _command(given.command, state), at, cwd)]
    if tool in PATCHES:
        activity = read_patch(convert(state.input, _Change).patch_text, where.cwd)
    elif tool in ON_ONE_FILE:
        activity = _file(where.cwd, tool, state)
    elif tool == "skill":
        skill = convert(state.input, _Skill)
        activity = Loaded(name=skill.name or skill.id, folder=folder_of_skill(_text(state)))
    else:
        return []
    return [where.saw(call, activity, at)]


def _read_error(
    where: Where, call: str, tool: str, state: State, error: str, at: float | None
) -> list[Observation]:
    seen: list[Observation] = []
    if UNKNOWN_CONVERSATION in error and is_ours(tool):
        seen.append(where.saw(call, Unrecognised(), at))
    given = state.input
    # A command that fails is no error. Who aborted one, only the end of the turn says.
    if (
        tool in SHELLS
        and isinstance(given, dict)
        and "command" in given
        and not _ABORTED.match(error)
    ):
        command = convert(state.input, _Command).command
        seen.append(where.saw(call, Ran(command=command, output="", cut_short="denied"), at))
    words = re.match(rf"(?s)(?:Error: )?The user {REFUSED_WITH_WORDS}\s*(.+)", error)
    # Any other tool could put words in the user's mouth.
    if words and tool in (*SHELLS, *PATCHES, *ON_ONE_FILE):
        seen.append(where.saw(f"{call}-refusal", Prompted(text=words[1].strip(), refusal=True), at))
    return seen


def _without_card(text: str) -> str:
    """A card is stored with the result that it was added to."""
    return text.partition(f"\n\n{FRAME}")[0]


def _text(state: State) -> str:
    """Version 2 puts its own remarks, and a card, in further blocks."""
    content = state.content if isinstance(state.content, str) else text_in(state.content[:1])
    return _without_card(state.output or content)


def _command(command: str, state: State) -> Ran:
    output, metadata = _text(state), state.metadata
    remarks = _REMARKS.search(output) if metadata.exit is None else None
    ran = Ran(
        command=command,
        output=(output[: remarks.start()] if remarks else output).removeprefix("(no output)"),
        exit_code=metadata.exit,
    )
    if metadata.status == "running":
        return replace(ran, cut_short="background")
    if metadata.timeout or (remarks and "exceeding timeout" in remarks[1]):
        return replace(ran, cut_short="timed out")
    if remarks and "User aborted" in remarks[1]:
        return replace(ran, cut_short="interrupted")
    return ran


def _file(cwd: str, tool: str, state: State) -> Read | Edited:
    given = convert(state.input, _Change)
    path = os.path.join(cwd, given.file_path or given.path)
    if tool == "read":
        return Read(path=path)
    is_new = state.metadata.exists is False or _text(state).startswith("Created ")
    created = tool == "write" and is_new
    edit = from_texts(path, given.old_string, given.content or given.new_string, created)
    return Edited(edits=(edit,))
