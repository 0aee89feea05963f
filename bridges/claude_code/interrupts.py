"""No hook fires when the user interrupts the model. The transcript says so at the next prompt."""

from datetime import datetime

from msgspec import DecodeError, Struct, json

from ...protocol.events import Interrupted
from ..hooks.command_hooks import Seen
from ..transcripts.reading import read_tail

_MARK = b'"text":"[Request interrupted by user'  # Inside a string, its quotes would be escaped.
_TAIL = 2**17


class _Record(Struct):
    type: str
    uuid: str
    timestamp: datetime


def last_in(transcript: str | None) -> list[Seen]:
    tail = read_tail(transcript, _TAIL)
    for line in reversed(tail.split(b"\n")) if _MARK in tail else ():
        try:
            record = json.decode(line, type=_Record) if _MARK in line else None
        except (DecodeError, UnicodeError, RecursionError):
            continue
        if record and record.type == "user":
            return [Seen(record.uuid, Interrupted(), record.timestamp.timestamp())]
    return []
