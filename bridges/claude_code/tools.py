"""What Claude Code's shell and edit tools report."""

import re

from msgspec import Struct
from msgspec.structs import replace

from ...protocol.events import Edited, Ran
from ..hooks.command_hooks import Payload
from ..hooks.edits import from_diff, from_texts
from ..hooks.payloads import decode

_EXIT_CODE = re.compile(r"Exit code (-?\d+)\n?")
_INTERRUPTED = re.compile(r"\[Request interrupted by user|Interrupted by user")
_DENIED = re.compile(
    r"Permission (?:to use|for this)|The user doesn't want to|This command requires approval"
)


class _Command(Struct, rename="camel"):
    command: str
    dangerously_disable_sandbox: bool = False


class _Result(Struct, rename="camel"):
    stdout: str = ""
    stderr: str = ""
    interrupted: bool = False
    return_code_interpretation: str | None = None
    background_task_id: str | None = None


class _Change(Struct):
    file_path: str = ""
    notebook_path: str = ""
    old_string: str = ""
    new_string: str = ""
    content: str | None = None


class _Hunk(Struct):
    lines: list[str]


class _Patch(Struct, rename="camel"):
    type: str = ""
    structured_patch: list[_Hunk] = []


def read_command(payload: Payload) -> Ran:
    command = decode(payload.tool_input, _Command)
    result = decode(payload.tool_response, _Result)
    ran = Ran(
        command=command.command,
        output="\n".join(filter(None, [result.stdout, result.stderr])),
        elevated=command.dangerously_disable_sandbox,
    )
    if result.background_task_id or result.interrupted:
        return replace(ran, cut_short="interrupted" if result.interrupted else "background")
    # This event means exit 0, unless the host took another code for harmless, as with grep's 1.
    return ran if result.return_code_interpretation else replace(ran, exit_code=0)


def read_failed_command(payload: Payload) -> Ran:
    command, output = decode(payload.tool_input, _Command), payload.error or ""
    if code := _EXIT_CODE.match(output):
        output = output[code.end() :]
    ran = Ran(
        command=command.command,
        output=output,
        exit_code=int(code[1][:9]) if code else None,
        elevated=command.dangerously_disable_sandbox,
    )
    if output.startswith("Command timed out"):
        return replace(ran, cut_short="timed out")
    if payload.is_interrupt or _INTERRUPTED.match(output):
        return replace(ran, cut_short="interrupted")
    if not code or _DENIED.match(output):  # With no exit code, it never ran.
        return replace(ran, cut_short="denied")
    return ran


def read_edit(payload: Payload) -> Edited:
    change = decode(payload.tool_input, _Change)
    patch = decode(payload.tool_response, _Patch)
    path = change.file_path or change.notebook_path
    created = change.content is not None and patch.type != "update"
    if lines := [line for hunk in patch.structured_patch for line in hunk.lines]:
        edit = from_diff(path, lines, created)
    else:
        edit = from_texts(path, change.old_string, change.content or change.new_string, created)
    return Edited(edits=(edit,))
