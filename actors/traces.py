"""Whether some other text holds what a memory said: all of it, or a sentence or step of it."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec import json

from ..protocol.language.words import words_of
from ..protocol.memory import Body
from ..protocol.text import digest
from .patterns import words
from .shell import vocabulary

# In bytes, as a Chinese character says as much as three letters. Anything shorter stands in too
# many places that have nothing to do with the memory.
_SHORTEST_TEXT, _SHORTEST_SENTENCE = 8, 24
_IMPORTS = r"(?m)^\s*(?:import|from \S+ import|use|using|package|#include) .*"
_EVERYDAY = words("""
    run exec python python3 npx sudo export source activate venv bin requirements txt dev upgrade
    sh bash cd env example cp mkdir rm rf node_modules true false""")


def _words(text: str) -> str:
    """Alike for a text and for its JSON. Chinese has no spaces, so each character is a word."""
    spaced = re.sub(r"\\[nrt]", " ", text).casefold()
    return " ".join(re.findall(r"[\u2e80-\ud7ff](?<=\w)|[^\W\u2e80-\ud7ff]+", spaced))


@lru_cache(maxsize=1)  # One text is held against the traces of hundreds of memories in turn.
def _spaced(text: str) -> str:
    return f" {_words(text)} "


def is_particular(step: str, failed: str) -> bool:
    """`uv run pytest` is run all day for other reasons. `pip install zebrafinch` is not."""
    known = {*_EVERYDAY, *vocabulary.PROGRAMS, *vocabulary.GOALS, *vocabulary.MANAGERS}
    own = (
        set(_words(re.sub(r"(?<!\S)-\S+", "", step)).split()) - known - set(_words(failed).split())
    )
    return any(word.form != "generic" for word in words_of(" ".join(own)))


def _pieces(body: Body) -> Iterator[tuple[str, int]]:
    yield body.conclusion, _SHORTEST_TEXT
    stated = body.error.rpartition("\n")[2]  # The lines before it are in any traceback.
    own = (body.title, body.conclusion)
    if body.location:  # The name of its file is not its own, and nor are its imports.
        own = (re.sub(_IMPORTS, "", body.conclusion),)
    for text in (*own, body.conditions, body.limits, stated):
        whole_words = text.rsplit(" ", 1)[0] if text.endswith("…") else text
        for sentence in re.split(r"(?<=[.!?])\s|[。！？\n]", whole_words):
            yield sentence, _SHORTEST_SENTENCE
    for step in (*body.fix.steps, body.fix.passed_as) if body.fix else ():
        for line in [step] if isinstance(step, str) else step.added:
            if is_particular(line, body.command):
                yield line, _SHORTEST_TEXT


class Traces:
    def __init__(self, bodies: Sequence[Body]) -> None:
        pieces = (piece for body in bodies for piece in _pieces(body))
        long = (text for text, least in pieces if len(text.strip().encode()) >= least)
        self._pieces = {_words(json.encode(text).decode()) for text in long} - {""}
        self._longest_words = {max(piece.split(), key=len) for piece in self._pieces}

    def are_in(self, text: str) -> bool:
        folded = text.casefold()
        if not any(word in folded for word in self._longest_words):
            return False
        spaced = _spaced(text)
        return any(f" {piece} " in spaced for piece in self._pieces)

    def marks(self) -> list[str]:
        """Hashes by which the pieces can be known again, once their text is gone."""
        marks: list[str] = []
        for piece in self._pieces:
            all_words = piece.split()
            anchor = max(all_words, key=len)
            place = f"{_hint(anchor)} {all_words.index(anchor)} {len(all_words)}"
            marks.append(f"{place} {digest(piece)}")
        return marks


def _hint(word: str) -> int:
    """It tells where a piece may stand, and is too short to give the word away."""
    return zlib.crc32(word.encode()) % 4096


class Marks:
    """Finds what the Traces that left these marks would have found."""

    def __init__(self, marks: Iterable[str]) -> None:
        self._by_hint: dict[int, list[tuple[int, int, str]]] = {}
        for hint, before, length, hashed in map(str.split, marks):
            self._by_hint.setdefault(int(hint), []).append((int(before), int(length), hashed))

    def are_in(self, text: str) -> bool:
        all_words = _words(text).split()
        return any(
            digest(" ".join(all_words[at - before : at - before + length])) == hashed
            for at, word in enumerate(all_words)
            for before, length, hashed in self._by_hint.get(_hint(word), ())
        )
