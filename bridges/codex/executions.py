"""Codex's transcript, which is the only place where it writes a command's exit code."""

from msgspec import DecodeError, Struct, json

from ...protocol.events import Ran
from ..transcripts.reading import read_tail
from .patches import FileChange

# The record is nearly always among the last lines. It lies further back if the hook was spooled.
_TAILS = (2**17, 2**23)


class Execution(Struct):
    id: str = ""
    status: str | None = None
    exit_code: int | None = None
    aggregated_output: str | None = None
    changes: dict[str, FileChange] | None = None


class _Message(Struct):
    type: str = ""
    item: Execution | None = None


class _Record(Struct):
    payload: _Message


def read_execution(command: str, last_output: str, execution: Execution) -> Ran:
    return Ran(
        command=command,
        output=max(last_output, execution.aggregated_output or "", key=len),
        exit_code=execution.exit_code,
        cut_short="denied" if execution.status == "declined" else None,
    )


def find_execution(transcript: str | None, call: str) -> Execution | None:
    found = (_last_in(read_tail(transcript, length), call) for length in _TAILS if call)
    return next(filter(None, found), None)


def _last_in(tail: bytes, call: str) -> Execution | None:
    end = len(tail)
    while (at := tail.rfind(call.encode(), 0, end)) >= 0:
        end = tail.rfind(b"\n", 0, at) + 1
        line_end = tail.find(b"\n", at)
        try:
            message = json.decode(
                tail[end : line_end if line_end >= 0 else None], type=_Record
            ).payload
        except (DecodeError, UnicodeError):  # Another kind of record, or half of one.
            continue
        if message.type == "item_completed" and message.item and message.item.id == call:
            return message.item
    return None
