"""Antigravity's transcript, the only place where it writes prompts, output and exit codes."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from ...protocol.past import Reading
from ..transcripts.reading import read_tail, records_in, records_of

FULL, SHORTENED = "transcript_full.jsonl", "transcript.jsonl"

# What a hook asks for is nearly always among the last lines. It is further back if it was spooled.
_TAILS = (2**17, 2**20, 2**23)
_LONGEST_TURN = 2**22  # Characters.


class Call(Struct):
    name: str = ""
    args: dict[str, Any] | None = None


class Step(Struct):
    step_index: int = 0  # The host may leave a zero out.
    source: str = ""
    type: str = ""
    status: str = ""
    created_at: str = ""
    model: str | None = None
    content: str | None = None
    error: object = None
    tool_calls: list[Call] | None = None

    @property
    def is_prompt(self) -> bool:
        return (self.source, self.type) == ("USER_EXPLICIT", "USER_INPUT")

    @property
    def is_response(self) -> bool:
        return (self.source, self.type) == ("MODEL", "PLANNER_RESPONSE")

    @property
    def request(self) -> str:
        """A prompt without the metadata that the host puts after it."""
        found = re.search(r"(?s)<USER_REQUEST>(.*)</USER_REQUEST>", self.content or "")
        text = found[1] if found else (self.content or "").partition("<ADDITIONAL_METADATA>")[0]
        return text.removeprefix("<USER_REQUEST>").strip()

    @property
    def at(self) -> float | None:
        try:
            return datetime.fromisoformat(self.created_at).timestamp()
        except (ValueError, OverflowError):
            return None


def fullest(transcript: Path) -> Path:
    full = transcript.parent / FULL
    return full if transcript.name == SHORTENED and full.exists() else transcript


def steps_in(transcript: Path, reading: Reading | None = None) -> Iterator[Step]:
    """As they were written, which is not always in order."""
    return records_in(transcript, Step, reading)


def ever_longer_ends(transcript: Path) -> Iterator[list[Step]]:
    for length in _TAILS:
        tail = read_tail(str(transcript), length)
        yield list(records_of(tail.split(b"\n"), Step))
        if len(tail) < length:
            return


def in_order(steps: Iterable[Step]) -> list[Step]:
    """Numbers go back when the user undoes a turn. Of two steps with one number, the last holds."""
    return [step for _, step in sorted({step.step_index: step for step in steps}.items())]


def turns_of(steps: Iterable[Step]) -> Iterator[list[Step]]:
    """A turn too long to hold comes in parts. Each ends in a call, so none seems to be answered."""
    turn: list[Step] = []
    size = 0
    for step in steps:
        if step.is_prompt and turn:
            yield in_order(turn)
            turn, size = [], 0
        turn.append(step)
        size += len(step.content or "") + len(str(step.tool_calls))
        if size > _LONGEST_TURN and step.tool_calls:
            yield in_order(turn)
            turn, size = [], 0
    if turn:
        yield in_order(turn)
