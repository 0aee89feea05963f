"""The versions that a memory's conditions name, against those that a project has.

Ecosystems write versions in many ways. All are read as ranges of dotted numbers, and whatever
does not fit that is unknown.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

Version = tuple[float, ...]
Verdict = Literal["holds", "fails", "unknown"]

_NUMBER = r"\d+(?:\.\d+)*"
_CLAUSE = rf"(?:(?:[<>=~^!]=?|===|~>)\s*)?v?{_NUMBER}(?:\.[x*])?\+?"
_IN_WORDS = {
    r"(?:before|below|under|older than|prior to) ": "<",
    r"(?:since|from|at least) ": ">=",
    r"(?:after|above|newer than) ": ">",
}
_OR_MORE = {
    r"(?:or|and) (?:later|newer|above|higher|up)|及以上|以上": ">=",
    r"(?:or|and) (?:earlier|older|below|lower)|及以下|以下": "<=",
}
_SPEC = rf"{_CLAUSE}(?:(?:\s*(?:,|or|and|\|\|)\s*|\s+){_CLAUSE})*"
_NAMED = rf"(?a)(?P<name>@?\b[a-z][\w./-]*)(?:\s+|(?=[<>=~^!@]))@?(?P<spec>{_SPEC})(?![\w%]|\.\d)"
_COUNTED = r" (?!is\b|was\b|has\b|apps|projects|builds)[a-z]+s\b"  # "celery 4 workers"
# In such a condition, a version that does not match may be just what is meant.
_HEDGED = (
    r"(?a)\b(?:not|no|without|unless|except|until|or|other|to|upgrad\w+|migrat\w+)\b"
    r"|n't|不|除|或|升级"
)


class Range(NamedTuple):
    """From `low`, and up to but without `high`."""

    low: Version = ()
    high: Version = (math.inf,)


class Wanted(NamedTuple):
    name: str
    spec: str
    is_hedged: bool

    @property
    def is_surely_a_version(self) -> bool:
        """The 8 of "workers 8" is one only if there is a package of that name."""
        is_an_address = re.search(r"(?:\.\d+){3}", self.spec)
        return bool(re.search(r"\d\.[\dx*]|v\d", self.spec)) and not is_an_address


def _version(numbers: Sequence[float]) -> Version:
    """Without the zeros at its end, so that 2 and 2.0 compare as equal."""
    return _version(numbers[:-1]) if numbers and not numbers[-1] else tuple(numbers)


def _range(operator: str, text: str) -> Range:
    numbers = [int(number) for number in text.split(".")]

    def next_after(length: int) -> Version:
        return _version([*numbers[: length - 1], numbers[length - 1] + 1])

    low, high = _version(numbers), next_after(len(numbers))
    match operator:
        case "" | "=" | "==" | "===":
            return Range(low, high)
        case ">=" | "+":
            return Range(low)
        case ">":  # Whether 2.7 is "above 2" is a matter of taste, and so it is not called stale.
            return Range((*numbers, 0, 0, 1))
        case "<":
            return Range(high=low)
        case "<=":
            return Range(high=high)
        case "~=" | "~>":
            return Range(low, next_after(max(len(numbers) - 1, 1)))
        case "~":
            return Range(low, next_after(min(len(numbers), 2)))
        case "^":
            return Range(low, next_after(next((n for n, x in enumerate(numbers, 1) if x), 1)))
        case _:
            return Range()


def ranges_of(spec: str) -> list[Range]:
    """Any one may hold. In `>=8,<9` the clauses narrow each other; in `8, 9` they do not."""
    ranges: list[Range] = []
    for joint, operator, number, plus in re.findall(
        rf"(or|\|\||)\s*([<>=~^!]*)\s*v?({_NUMBER})(\+?)", spec
    ):
        new = _range(operator or plus, number)
        if ranges and operator and not joint:
            old = ranges.pop()
            new = Range(max(old.low, new.low), min(old.high, new.high))
        ranges.append(new)
    return ranges


def wanted_in(conditions: str) -> Iterator[Wanted]:
    text = re.sub(r"[`*]\B|\B`|\b(?:is|version|at(?! least))\s", "", conditions.lower()[:1000])
    text = text.replace("≥", ">=").replace("≤", "<=")
    text = re.sub(r"\b(python|node|ruby|php|go)(?=\d)", r"\1 ", text)
    text = re.sub(r"(?<=[a-z])(?::\s*|\s*\()(?=[<>=~^]*\s*v?\d)", " ", text)
    text = re.sub(rf"(?<= )({_NUMBER}) ?(?:[-–]|to|through) ?({_NUMBER})", r">=\1,<=\2", text)
    text = re.sub(r"(?<=\d)/(?=\d)", " or ", text)
    for words, operator in _IN_WORDS.items():
        text = re.sub(rf"\b{words}(?=v?\d)", operator, text)
        text = re.sub(rf"\b{words}([a-z][\w.-]*) (?=v?\d)", rf"\1 {operator}", text)
    for words, operator in _OR_MORE.items():
        text = re.sub(rf"(v?{_NUMBER}) ?(?:{words})", rf"{operator}\1", text)
    is_hedged = bool(re.search(_HEDGED, re.sub(_NAMED, " ", text))) or "!=" in text
    specs: dict[str, list[str]] = {}
    for found in re.finditer(_NAMED, text):
        if not (found["spec"].isdigit() and re.match(_COUNTED, text[found.end() :])):
            specs.setdefault(found["name"], []).append(found["spec"])
    for name, named in specs.items():
        yield Wanted(name, " or ".join(named), is_hedged)


def is_plausible(wanted: Wanted, present: Sequence[str]) -> bool:
    """In "coverage above 90" the name is a package's, but the number is far from its version."""
    asked, had = (re.search(r"\d+", text) for text in (wanted.spec, "".join(present[:1])))
    return bool(asked and had and int(asked[0]) <= int(had[0]) + 10)


def judge(wanted: Wanted, present: Sequence[str]) -> Verdict:
    """`present` is each version or range that the project has of it."""
    allowed = ranges_of(wanted.spec)
    had = [each for spec in present for each in ranges_of(spec)]

    def for_all(test: Callable[[Range], bool]) -> bool:
        return bool(had) and not wanted.is_hedged and all(map(test, had))

    if for_all(lambda own: any(a.low <= own.low and own.high <= a.high for a in allowed)):
        return "holds"
    if for_all(lambda own: all(own.high <= a.low or a.high <= own.low for a in allowed)):
        return "fails"
    return "unknown"
