"""Which model a conversation runs on, as far as a hook can tell."""

from msgspec import Struct
from msgspec.structs import replace

from ...protocol.events import Observation, Prompted, Started, Stopped
from ..transcripts.reading import last_records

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
    for record in last_records(transcript, _TAIL, b'"model"', _Record):
        if (model := (record.message or record).model) and not model.startswith("<"):
            return model
    return ""
