"""What the user said in refusing a tool call. It stands inside that call's result."""

import re

from msgspec import Struct

from ..transcripts.reading import last_records

_SAID = re.compile(
    r"(?s)\s*The user doesn't want to proceed.{0,300}?user said:\s*(.+?)(?:\n+Note: .*)?$"
)
_TAIL = 2**20


class _Block(Struct):
    tool_use_id: str = ""
    is_error: bool = False
    content: object = None


class _Message(Struct):
    content: list[_Block]


class _Record(Struct):
    message: _Message


def words_in(result: str) -> str:
    return found[1].strip() if (found := _SAID.match(result)) else ""


def in_transcript(transcript: str | None) -> dict[str, str]:
    """By call. No hook fires for a refusal, so they are looked for when a turn ends."""
    newest_first = [*last_records(transcript, _TAIL, b"user said:", _Record)]
    blocks = (block for record in reversed(newest_first) for block in record.message.content)
    return {
        block.tool_use_id: words
        for block in blocks
        if block.is_error and isinstance(block.content, str) and (words := words_in(block.content))
    }
