"""What a skill is for: how that is read from a request, whether it has changed, and its name."""

from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

from ...protocol.errors import HardwonError
from ...protocol.memory import Intent
from ...protocol.text import one_line, plain
from . import requests
from .likeness import LITTLE, Likeness, are_comparable, likeness, main_verb, negates, overlap, terms
from .requests import LONGEST_REQUEST

_SHOWN = 100
_MOST_PAIRED = 10  # Where more were replaced, it is no rewording.


class Change(NamedTuple):
    kind: Likeness
    changes: list[str]
    is_other_goal: bool


def check_length(request: str, stated: Intent) -> None:
    given = request, stated.goal, *stated.prohibitions, *stated.deliverables
    if (length := sum(map(len, given))) > LONGEST_REQUEST:
        raise HardwonError(
            f"The request has {length:,} characters, and the limit is {LONGEST_REQUEST:,}. "
            "Shorten it to the goal, what is ruled out, and what is to be delivered."
        )


def intent_of(request: str, stated: Intent) -> Intent:
    read = requests.read(plain(request[:LONGEST_REQUEST]))
    return Intent(
        goal="".join(_tidied([stated.goal])) or read.goal,
        prohibitions=_tidied(stated.prohibitions) or read.prohibitions,
        deliverables=_tidied(stated.deliverables) or read.deliverables,
    )


def _tidied(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (" ".join(plain(text).split()) for text in texts))))


def compare(old: Intent, new: Intent) -> Change:
    deliverables = old.deliverables, new.deliverables
    if likeness(old.goal, new.goal) == "same" and not (_is_stated(old) or _is_stated(new)):
        deliverables = (), ()  # They are words of the goal, which has not changed.
    found = [
        *_replaced("Goal", old.goal, new.goal),
        *_differences("Prohibition", old.prohibitions, new.prohibitions, old.goal, new.goal),
        *_differences("Deliverable", *deliverables, old.goal, new.goal),
    ]
    kinds = {kind for kind, _ in found}
    kind = "changed" if "changed" in kinds else "unclear" if kinds else "same"
    is_other = kind == "changed" and _is_other(old.goal, new.goal)
    return Change(kind, [line for _, line in found], is_other)


def _is_stated(intent: Intent) -> bool:
    return intent.deliverables != requests.read(intent.goal).deliverables


def _is_other(old: str, new: str) -> bool:
    a, b = terms(old), terms(new)
    if not are_comparable(old, new):
        return not a & b
    shared = (a & b) - {main_verb(old), main_verb(new)}
    is_a_part = 2 * len(shared) >= min(len(a), len(b))  # As when a short goal has grown.
    return a != b and (not shared or (overlap(a, b) < LITTLE and not is_a_part))


def _replaced(what: str, old: str, new: str) -> Iterator[tuple[Likeness, str]]:
    if (kind := likeness(old, new)) != "same":
        # Of two long texts, the part where they begin to differ is shown.
        skip = max(len(commonprefix([old, new])) - _SHOWN // 2, 0)  # noqa: RUF071
        was, now = (one_line(f"…{t[skip:]}" if skip else t, _SHOWN) for t in (old, new))
        yield kind, f"{what}{'' if kind == 'changed' else ' may differ'}: “{was}” → “{now}”"


def _differences(
    what: str, old: Sequence[str], new: Sequence[str], old_goal: str, new_goal: str
) -> Iterator[tuple[Likeness, str]]:
    gone, come = [a for a in old if a not in new], [b for b in new if b not in old]
    if max(len(gone), len(come)) <= _MOST_PAIRED:
        pairs = [(a, b) for a in gone for b in come]
        alike = [pair for pair in pairs if likeness(*pair) == "same"]
        gone = [a for a in gone if all(a != pair[0] for pair in alike)]
        come = [b for b in come if all(b != pair[1] for pair in alike)]
        # One rule may have been cut in two, or two joined.
        is_recut = len(gone) != len(come) and terms(". ".join(gone)) == terms(". ".join(come))
        if gone and come and is_recut:
            yield "unclear", f"{what}s are put differently: “{one_line('; '.join(come), _SHOWN)}”"
            return
        for a, b in sorted(pairs, key=lambda pair: -overlap(*map(terms, pair))):
            if a in gone and b in come:
                gone.remove(a)
                come.remove(b)
                yield from _replaced(what, a, b)
    for verb, items, other_goal in (("dropped", gone, new_goal), ("added", come, old_goal)):
        said = terms(other_goal)
        for item in items:
            # The other request may hold it too, in words from which it was not read as one.
            is_said = terms(item) <= said and negates(item) <= negates(other_goal)
            how = f"may have been {verb}" if is_said else verb
            line = f"{what} {how}: “{one_line(item, _SHOWN)}”"
            yield "unclear" if is_said else "changed", line
