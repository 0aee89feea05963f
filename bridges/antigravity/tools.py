"""What Antigravity's tools report, under their present names and their earlier ones."""

import re
from typing import Any, cast

from msgspec.structs import replace

from ...protocol.errors import UNKNOWN_CONVERSATION, UnreadablePayload
from ...protocol.events import AnyActivity, Edit, Edited, Ran, Read, Unrecognised
from ..hooks.edits import from_texts
from ..hooks.payloads import decode
from .steps import Call, Step

Arguments = dict[str, Any]

_OUTPUT = r"(?m)^[ \t]*(?:Output|Command output|Stdout|Stderr):[ \t]*\r?\n?\t*"
_ENDED = (
    r"(?m)^[ \t]*(?:(?:The c|C)ommand (?:exited with code|failed with exit code:) (-?\d{1,9})"
    r"|The command completed successfully)"
)


def arguments_of(call: Call, is_shortened: bool) -> Arguments:
    """The shortened transcript has each as JSON inside a string, which may be cut off."""

    def unwrapped(value: object) -> object:
        try:
            return decode(value, object) if is_shortened and isinstance(value, str) else value
        except UnreadablePayload:
            return str(value).removeprefix('"')

    return {name: unwrapped(value) for name, value in (call.args or {}).items()}


def text_of(arguments: Arguments, *names: str) -> str:
    return next((found for name in names if isinstance(found := arguments.get(name), str)), "")


def read_tool(tool: str, arguments: Arguments, result: Step) -> AnyActivity | None:
    path = text_of(arguments, "Path", "TargetFile", "AbsolutePath")
    match tool:
        case "run_command" if command := text_of(arguments, "CommandLine"):
            return _read_result(command, result)
        case "call_mcp_tool" if "hardwon" in text_of(arguments, "ServerName"):
            is_lost = UNKNOWN_CONVERSATION in f"{result.content} {result.error}"
            return Unrecognised() if is_lost else None
        case _ if result.status != "DONE" or not path or "ArtifactMetadata" in arguments:
            return None
        case "read_file" | "view_file":
            return Read(path=path)
        case "write_file" | "write_to_file":
            text = text_of(arguments, "Content", "CodeContent")
            return Edited(edits=(from_texts(path, "", text, created=True),))
        case "edit_file" | "replace_file_content" | "multi_replace_file_content":
            return Edited(edits=(_read_replacement(path, arguments),))
        case _:
            return None


def read_command(command: str, report: str) -> Ran:
    """The exit code is only told in prose, and a command's own output may say the same words."""
    preamble, *streams = re.split(_OUTPUT, report, maxsplit=1)
    ended = re.search(_ENDED, preamble)
    return Ran(
        command=command,
        output="".join(streams) or preamble[ended.end() if ended else 0 :].lstrip(".").strip(),
        exit_code=int(ended[1] or 0) if ended else None,
    )


def _read_result(command: str, result: Step) -> Ran:
    ran = read_command(command, result.content or str(result.error or ""))
    if result.status == "RUNNING":
        return replace(ran, exit_code=None, cut_short="background")
    if result.status.startswith("CANCEL"):
        return replace(ran, exit_code=None, cut_short="interrupted")
    if result.status == "ERROR" and ran.exit_code is None:  # The tool failed, not the command.
        is_late = re.search(r"(?i)timed out|deadline exceeded", str(result.error))
        return replace(ran, cut_short="timed out" if is_late else "denied")
    return ran


def _read_replacement(path: str, arguments: Arguments) -> Edit:
    listed = arguments.get("ReplacementChunks")
    chunks = cast(list[object], listed) if isinstance(listed, list) else [arguments]

    def lines(*names: str) -> tuple[str, ...]:
        texts = (text_of(cast(Arguments, c), *names) for c in chunks if isinstance(c, dict))
        return tuple(line for text in texts for line in text.splitlines())

    return Edit(
        path=path,
        removed=lines("Target", "TargetContent"),
        added=lines("Replacement", "ReplacementContent"),
    )
