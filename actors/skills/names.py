"""A name for a skill, from the words of its goal."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import count

from ...protocol.language import chinese
from ...protocol.language.common_words import STOP_WORDS
from ...protocol.memory import Intent
from ...protocol.skill_text import OUR_NAMES
from ...protocol.text import digest
from . import vocabulary
from .gist import UNSPACED, tokens_of
from .likeness import main_verb

_NAME_WORDS, _LONGEST_NAME = 4, 56  # Which leaves room for a number.
_TELLING = {"not", "no", "never", "up", "out", "off"}  # Though a search drops them.


def name_for(intent: Intent, taken: Collection[str]) -> str:
    goal = re.split(r"[.!?]\s|[。！？]", re.sub(r"<[^<>]*>|\bError:", " ", intent.goal))[0]
    words = list(dict.fromkeys(_in_english(goal)))
    if re.search(f"[{UNSPACED}]", goal):  # There the verb may come last.
        words.sort(key=lambda word: main_verb(word) != main_verb(goal))
    words = [word for word in words if not word.isdigit()] or words  # It outlives a version.
    ends_in_not = words[_NAME_WORDS - 1 : _NAME_WORDS] in (["not"], ["no"])
    name = "-".join(words[: _NAME_WORDS + ends_in_not])[:_LONGEST_NAME].rstrip("-")
    name = name or f"skill-{digest(intent.goal)[:6]}"
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(each for each in names if each not in taken and each not in OUR_NAMES)


def _in_english(goal: str) -> Iterator[str]:
    idle = {*STOP_WORDS.split(), *vocabulary.FILLERS, "need", "want"} - _TELLING
    for token in tokens_of(goal):
        # Of a path only the end tells, but of a package its scope too.
        text = re.sub(r"""(?<![^\s'"])(?![@'"])\S*/(?=\S)""", "", token.typed)
        if re.search(f"[{UNSPACED}]", text):
            english = (each or "" for _, each in chinese.segments(text))
            text = vocabulary.CHINESE.get(text) or " ".join(english)
        text = re.sub("(?<=[a-z])(?=[A-Z])", " ", text)
        letters = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
        found: list[str] = re.findall(r"[a-z0-9]+", letters)
        yield from (word for word in found if word not in idle)
