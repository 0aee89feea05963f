"""What Gemini CLI's shell and file tools report, to a hook and in a transcript alike."""

import os.path
import re

from msgspec import Struct, field
from msgspec.structs import replace

from ...protocol.events import AnyActivity, Edited, Loaded, Ran, Read
from ..hooks.edits import from_diff, from_texts

SHELL = "run_shell_command"
RECORDED = (SHELL, "read_file", "replace", "write_file", "activate_skill")

_OPENING, _CLOSING = re.compile(r"<untrusted_context[^>\n]*>\n"), "\n</untrusted_context>"
_ENDING = re.compile(
    r"(?:\nExit Code: (?P<code>-?\d{1,10}))?(?P<signal>\nSignal: .*)?(?:\nBackground PIDs: .*)?"
    r"\nProcess Group PGID: \d+\Z"
)
_SKILL_FOLDER = re.compile(r"(?m)Resources loaded from `(.{1,4000})`:$")
_LONGEST_ENDING = 2_000
_BEFORE_CANCELLING = " Below is the output before it was cancelled:\n"


class Arguments(Struct):
    command: str = ""
    dir_path: str | None = None
    additional_permissions: object = None
    file_path: str = ""
    old_string: str = ""
    new_string: str = ""
    content: str = ""
    name: str = ""

    def folder(self, cwd: str) -> str:
        return os.path.join(cwd, self.dir_path) if self.dir_path else cwd


class Display(Struct, rename="camel"):
    file_path: str = ""
    file_diff: str = ""
    is_new_file: bool = False


Shown = str | Display | list[object] | None  # A list is the screen of a terminal.


class Result(Struct):
    text: object = field(default="", name="llmContent")
    display: Shown = field(default=None, name="returnDisplay")
    error: object = None


def read_call(tool: str, given: Arguments, result: Result, cwd: str) -> list[AnyActivity]:
    if tool == SHELL:
        return [_read_command(given, result)] if given.command else []
    if tool == "activate_skill" and not result.error:
        folder = _SKILL_FOLDER.search(result.display if isinstance(result.display, str) else "")
        return [Loaded(name=given.name, folder=folder[1] if folder else "")]
    if result.error or not given.file_path:
        return []
    path = os.path.join(cwd, given.file_path)
    return [Read(path=path) if tool == "read_file" else _read_edit(path, given, result)]


def _read_command(given: Arguments, result: Result) -> Ran:
    text = _unframed(result.text if isinstance(result.text, str) else "")
    ran = Ran(command=given.command, output=text, elevated=bool(given.additional_permissions))
    if text.startswith(("Command moved to background", "Command is running in background")):
        return replace(ran, output="", cut_short="background")
    if text.startswith(("Command was cancelled by user", "Command was automatically cancelled")):
        return replace(
            ran,
            output=text.partition(_BEFORE_CANCELLING)[2],
            cut_short="interrupted" if text.startswith("Command was cancelled") else "timed out",
        )
    text = text.removeprefix("Output: ")
    # The output may end in such lines itself. What the user was shown is the output alone.
    shown = result.display if isinstance(result.display, str) else ""
    start = max(len(shown) if text.startswith(shown) else 0, len(text) - _LONGEST_ENDING)
    if not (ending := _ENDING.search(text, start)):
        return replace(ran, output=text, cut_short="denied" if result.error else None)
    output = text[: ending.start()]
    if ending["code"]:
        code = int(ending["code"])
    else:  # The host states the code only where it is not 0.
        code = None if ending["signal"] or result.error else 0
    return replace(ran, output="" if output == "(empty)" else output, exit_code=code)


def _unframed(text: str) -> str:
    """Cards stand behind the frame. Older versions have none, and put them behind the text."""
    if opening := _OPENING.match(text):
        return text[opening.end() :].partition(_CLOSING)[0]
    return text.partition("\n\n<hook_context>")[0]


def _read_edit(path: str, given: Arguments, result: Result) -> Edited:
    """The diff is what happened: the host may correct a call, and the user may change it."""
    display = result.display if isinstance(result.display, Display) else Display()
    path, created = display.file_path or path, display.is_new_file
    if lines := display.file_diff.partition("\n@@")[2].split("\n")[1:]:
        edit = from_diff(path, lines, created)
    else:
        edit = from_texts(path, given.old_string, given.content or given.new_string, created)
    return Edited(edits=(edit,))
