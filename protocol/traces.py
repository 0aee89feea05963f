"""Whether some other text holds what a memory said: all of it, or a sentence or step of it."""

import re
from collections.abc import Iterator, Sequence

from msgspec import json

from .memory import Body

# In characters. Anything shorter stands in too many places that have nothing to do with it.
_SHORTEST_TEXT, _SHORTEST_STEP, _SHORTEST_SENTENCE = 8, 12, 24


def _words(text: str) -> str:
    """Alike for a text and for its JSON."""
    return " ".join(re.findall(r"\w+", re.sub(r"\\+[nrt]", " ", text).casefold()))


def _pieces(body: Body) -> Iterator[tuple[str, int]]:
    yield body.conclusion, _SHORTEST_TEXT
    for text in (body.title, body.conclusion, body.conditions, body.limits, body.error):
        for sentence in re.split(r"(?<=[.!?])\s|[。！？\n]", text):
            yield sentence, _SHORTEST_SENTENCE
    for step in (*body.fix.steps, body.fix.passed_as) if body.fix else ():
        for line in [step] if isinstance(step, str) else [*step.removed, *step.added]:
            yield line, _SHORTEST_STEP


class Traces:
    def __init__(self, bodies: Sequence[Body]) -> None:
        pieces = (
            (_words(json.encode(text).decode()), least)
            for body in bodies
            for text, least in _pieces(body)
        )
        # A Chinese character says as much as three letters, which is also its size in UTF-8.
        self._pieces = {words for words, least in pieces if len(words.encode()) >= least}
        self._longest_words = {max(piece.split(), key=len) for piece in self._pieces}

    def are_in(self, text: str) -> bool:
        folded = text.casefold()
        if not any(word in folded for word in self._longest_words):
            return False
        words = _words(text)
        return any(piece in words for piece in self._pieces)
