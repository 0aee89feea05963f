"""No hook fires when the user interrupts the model. The transcript says so at the next prompt."""

from datetime import datetime

from msgspec import Struct

from ...protocol.events import Interrupted
from ..hooks.command_hooks import Seen
from ..transcripts.reading import last_records

_MARK = b'"text":"[Request interrupted by user'  # Inside a string, its quotes would be escaped.
_TAIL = 2**17


class _Record(Struct):
    type: str
    uuid: str
    timestamp: datetime


def last_in(transcript: str | None) -> list[Seen]:
    for record in last_records(transcript, _TAIL, _MARK, _Record):
        if record.type == "user":
            return [Seen(record.uuid, Interrupted(), record.timestamp.timestamp())]
    return []
