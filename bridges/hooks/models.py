"""Which model a conversation runs on, as far as a hook can tell."""

from contextlib import suppress

from msgspec import DecodeError, Struct, json
from msgspec.structs import replace

from ...protocol.events import Observation, Prompted, Started, Stopped
from ..transcripts.reading import read_tail

_TAIL = 2**17


class _Record(Struct):
    model: str = ""
    message: "_Record | None" = None


def with_model(seen: list[Observation], model: object) -> list[Observation]:
    """A subagent's model is not the conversation's."""
    if not (model and isinstance(model, str)):
        return seen
    return [
        replace(each, model=model)
        if isinstance(each.activity, Started | Prompted | Stopped) and not each.agent
        else each
        for each in seen
    ]


def last_model_in(transcript: str | None) -> str:
    """For a transcript of JSON lines. A name in angle brackets marks the host's own words."""
    for line in reversed(read_tail(transcript, _TAIL).split(b"\n")):
        with suppress(DecodeError, UnicodeError, RecursionError):
            record = json.decode(line, type=_Record) if b'"model"' in line else _Record()
            if (model := (record.message or record).model) and not model.startswith("<"):
                return model
    return ""
