"""Keeps locked test cases from drafting and repair, and apart from the open ones."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...protocol.cards import event_text
from ...protocol.language.words import Word, words_of
from ...protocol.runs import Exercise
from ...protocol.skills import Episode, TestCase
from ..shell.parts import parts_of
from ..shell.vocabulary import CHECKS, is_quiet
from ..traces import is_particular
from .likeness import likeness, overlap, terms

_IN_ANY_CHECK = "py js ts mjs manage scripts src lib gradlew mvnw all unit discover"
_NEARLY = 0.8
_MOST_SLIPS = 10


def _words(text: str) -> list[Word]:
    """Alike for a text and for its JSON, however often that was encoded."""
    text = re.sub(r"(?<!\\)\\++u([0-9a-fA-F]{4})", lambda found: chr(int(found[1], 16)), text)
    bare = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<!\\)\\++[nrt]", " ", text).casefold()))
    return [word for word in words_of(bare) if word.typed]


class _Piece(NamedTuple):
    terms: frozenset[str]
    own: frozenset[str]  # Those that tell it from other cases of its skill.
    length: int

    def is_in(self, text: Sequence[str]) -> bool:
        """Do nearly all its terms, and nearly all of its own, stand close together there?"""
        width = self.length + self.length // 2 + 1
        wanted = [math.ceil(_NEARLY * len(each)) for each in (self.terms, self.own)]
        if not self.own:
            wanted[0] = len(self.terms)
        window, held, own = Counter[str](), 0, 0
        for at, term in enumerate(text):
            if at >= width and (gone := text[at - width]) in self.terms:
                window[gone] -= 1
                if not window[gone]:
                    held, own = held - 1, own - (gone in self.own)
            if term in self.terms:
                if not window[term]:
                    held, own = held + 1, own + (term in self.own)
                window[term] += 1
                if held >= wanted[0] and own >= wanted[1]:
                    return True
        return False


def _telling(words: Sequence[str]) -> tuple[str, ...]:
    """Without the options that only change what is printed."""
    return tuple(word for word in words if not (word.startswith("-") and is_quiet(word)))


def _said_by(exercise: Exercise) -> Iterator[tuple[list[Word], bool]]:
    """Its prompt and each command of its check, and whether that is more than everyday."""
    words = _words(exercise.prompt)
    yield words, len(words) > 3 or (len(words) > 1 and any(w.form != "generic" for w in words))
    for line in exercise.check:
        for part in parts_of(line):
            call = part.call
            said = [call.program, call.code, *_telling(call.arguments)]
            words = _words(" ".join([*said, part.stdin]))
            # Any word of `grep -q 42 out.txt` may be the answer.
            is_a_test_itself = call.purpose not in CHECKS and not call.script and len(words) > 2
            is_its_own = is_a_test_itself or is_particular(" ".join(said), _IN_ANY_CHECK)
            yield words, len(words) > 1 and is_its_own


class Locks:
    def __init__(self, cases: Sequence[TestCase]) -> None:
        self.cases = tuple(cases)
        locked = [case for case in cases if case.locked]
        self._lineage = {each for case in locked for each in case.lineage} - {""}
        skills = {case.skill for case in locked}
        in_the_open: dict[str, list[list[str]]] = {skill: [] for skill in skills}
        for case in cases:
            if not case.locked and case.skill in skills:
                said = _said_by(case.exercise)
                in_the_open[case.skill] += ([word.term for word in words] for words, _ in said)
        self._pieces = {
            piece for case in locked for piece in _pieces(case.exercise, in_the_open[case.skill])
        }

    def covers(self, *lineage: str) -> bool:
        return not self._lineage.isdisjoint(lineage)

    def leak_in(self, text: str) -> bool:
        if not self._pieces:
            return False
        said = [word.term for word in _words(text)]
        known = set(said)
        likely = (p for p in self._pieces if len(p.terms & known) >= _NEARLY * len(p.terms))
        return any(piece.is_in(said) for piece in likely)

    def hides(self, episode: Episode) -> bool:
        tasks = (event.task for event in episode.trace)
        if self.covers(episode.conversation, episode.task, *tasks):
            return True
        texts = (episode.request, *map(event_text, episode.trace)) if self._pieces else ()
        return any(map(self.leak_in, texts))


def _pieces(exercise: Exercise, in_the_open: Sequence[Sequence[str]]) -> Iterator[_Piece]:
    public = {term for text in in_the_open for term in text}
    for words, is_its_own in _said_by(exercise):
        telling = (w for w in words if public or w.form != "generic" or w.term.isdigit())
        own = frozenset(word.term for word in telling) - public
        piece = _Piece(frozenset(word.term for word in words), own, len(words))
        if is_its_own and not any(map(piece.is_in, in_the_open)):
            yield piece


def why_not_apart(a: TestCase, b: TestCase) -> str:
    """Empty if one of them may be locked while the other is open."""
    if shared := sorted(({*a.lineage} & {*b.lineage}) - {""}):
        return f"both were drawn from {shared[0]}"
    checks = [{_telling(line.split()) for line in case.exercise.check} for case in (a, b)]
    starts = [(case.exercise.start.folder, case.exercise.start.commit) for case in (a, b)]
    alike = "check" if checks[0] == checks[1] else "start" if starts[0] == starts[1] else ""
    if alike and _are_near(a.exercise.prompt, b.exercise.prompt):
        return f"they have nearly the same prompt, and the same {alike}"
    return ""


def _are_near(a: str, b: str) -> bool:
    """A word more, or a slip of the pen, makes no other case. One thing for another does."""
    first, second = terms(a), terms(b)
    if overlap(first, second) < 0.5:
        return False
    gone, come = sorted(first - second)[:_MOST_SLIPS], sorted(second - first)[:_MOST_SLIPS]
    slips = {one: other for one in gone for other in come if _is_a_slip(one, other)}
    first = frozenset(slips.get(term, term) for term in first)
    if first == second:
        return bool(slips) or likeness(a, b) != "changed"
    return overlap(first, second) >= (0.75 if first < second or second < first else 0.96)


def _is_a_slip(one: str, other: str) -> bool:
    """Letters have changed places, or one is missing."""
    short, long = sorted((one, other), key=len)
    if not (len(short) >= 5 and len(long) <= 20 and (one + other).isalpha()):
        return False
    shortened = (long[:at] + long[at + 1 :] for at in range(len(long)))
    return sorted(one) == sorted(other) or short in shortened
