"""What goes to a host's program, and what comes back."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from msgspec import DecodeError, json

from ...protocol.provider import Inquiry
from ...protocol.text import without_lone_surrogates
from ..answers import is_notice
from .running import Run

T = TypeVar("T")

OPENING = "The input, as JSON:\n"  # So that no prompt begins with a slash, as a command does.


def records(output: bytearray, shape: type[T]) -> Iterator[T]:
    """The lines that are JSON of that shape."""
    for line in without_lone_surrogates(output.decode(errors="replace")).split("\n"):
        if line.startswith("{"):
            with suppress(DecodeError, RecursionError):
                yield json.decode(line, type=shape)


def prompt_for(inquiry: Inquiry) -> str:
    """Hosts take `@path` for an order to send that file. In JSON the escape means the same."""
    return OPENING + inquiry.packet.replace("@", r"\u0040")


def with_schema(inquiry: Inquiry) -> str:
    """The instructions, for a host that has no structured output."""
    return (
        f"{inquiry.instructions}\n\nReply with one JSON object that fits this schema, with no code "
        f"fence and nothing before or after it:\n{json.encode(inquiry.schema).decode()}\n"
    )


def model_option(model: str) -> list[str]:
    return [f"--model={model}"] if model else []


def last_words(seen: Run) -> str:
    """The line of plain text that best says why there is no answer."""
    said = (seen.err[-(2**14) :] + b"\n" + seen.out[-(2**14) :]).decode(errors="replace")
    lines = [line for line in said.splitlines() if line.strip() and line[0] not in "{} \t"]
    for is_telling in (is_notice, re.compile("(?i)error").search, bool):
        if telling := list(filter(is_telling, lines)):
            return telling[-1]
    return ""
