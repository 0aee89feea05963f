"""Tool calls in the transcripts of older versions of Codex, which have only what the model saw."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Raw, Struct

from ...protocol.events import Edited, Ran
from ..hooks.payloads import decode
from .patches import read_patch

_TOOLS = ("exec_command", "shell_command", "shell", "write_stdin", "apply_patch")
_EXIT_CODE = re.compile(r"(?m)^(?:Process exited with code|Exit code:) (-?\d{1,9})$")
_RUNNING = re.compile(r"(?m)^Process running with session ID (\d+)$")


class Done(NamedTuple):
    call: str
    activity: Ran | Edited
    cwd: str


class _Item(Struct):
    type: str
    call_id: str = ""
    name: str = ""
    arguments: str = "{}"
    input: str = ""
    output: str = ""


class _Arguments(Struct):
    cmd: str = ""
    command: str | list[str] = ""
    input: str = ""
    workdir: str | None = None
    session_id: int | str = ""


class _Metadata(Struct):
    exit_code: int | None = None


class _Wrapped(Struct):
    output: str
    metadata: _Metadata


def command_line(argv: Sequence[str]) -> str:
    """As a hook reports it: the script alone, if it was given to a shell."""
    return argv[2] if len(argv) == 3 and argv[1] in ("-lc", "-c") else shlex.join(argv)


@dataclass
class OldCalls:
    _asked: dict[str, _Item] = field(default_factory=dict[str, _Item])
    # Commands that outlived their wait, with their output so far, by the id they are polled under.
    _running: dict[str, tuple[_Item, str]] = field(default_factory=dict[str, tuple[_Item, str]])

    def read(self, payload: Raw, cwd: str) -> Done | None:
        """The call that this record ends. Raises UnreadablePayload."""
        item = decode(payload, _Item)
        if item.type in ("function_call", "custom_tool_call") and item.name in _TOOLS:
            self._asked[item.call_id] = item
        if not item.type.endswith("_output") or not (call := self._asked.pop(item.call_id, None)):
            return None
        preamble, output = _split(item.output)
        if call.name == "write_stdin":
            polled = str(decode(call.arguments, _Arguments).session_id)
            if polled not in self._running:
                return None
            call, earlier = self._running.pop(polled)
            output = earlier + output
        if running := _RUNNING.search(preamble):
            self._running[running[1]] = call, output
            return None
        ended = _EXIT_CODE.search(preamble)
        return _done(call, output, int(ended[1]) if ended else None, cwd)


def _split(result: str) -> tuple[str, str]:
    """Codex's own lines, and the command's."""
    if result.startswith('{"output"'):
        wrapped = decode(result, _Wrapped)
        return f"Exit code: {wrapped.metadata.exit_code}", wrapped.output
    preamble, found, output = result.partition("\nOutput:")
    return (preamble, output.removeprefix("\n")) if found else ("", result)


def _done(call: _Item, output: str, exit_code: int | None, cwd: str) -> Done | None:
    given = decode(call.arguments, _Arguments)
    if call.name == "apply_patch":
        edited = read_patch(call.input or given.input, cwd)
        return Done(call.call_id, edited, cwd) if exit_code == 0 else None
    command = given.command if isinstance(given.command, str) else command_line(given.command)
    ran = Ran(command=given.cmd or command, output=output, exit_code=exit_code)
    return Done(call.call_id, ran, given.workdir or cwd)
