"""Parts a group into what drafting may see and what is held out to test it."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ...protocol.skills import TestCase
from .expectations import Expectations
from .grouping import independent
from .locks import Locks, why_not_apart
from .occasions import Occasion

_MOST_SEEN = 12  # The newest. More would add little to the text.
_MOST_OPEN = 4  # A gate runs each of them twice.


class Split(NamedTuple):
    visible: list[Occasion]
    open: list[TestCase]
    locked: TestCase | None = None  # Only a new one.


class Written(NamedTuple):
    """The skills and proposals so far. A case that one of them knows can test nothing blind."""

    texts: list[str]
    conversations: set[str]  # That they were drawn from.


def split(
    group: Sequence[Occasion],
    locks: Locks,
    expectations: Expectations,
    written: Written | None,
) -> Split:
    """With no `written`, no case is newly locked."""
    is_locked = any(locks.covers(*each.lineage) for each in group)
    rest: list[Occasion] = []
    for each in reversed(group):
        if locks.hides(each.episode):
            is_locked = True
        elif len(rest := [each, *rest]) == _MOST_SEEN:
            break
    cases = {each: expectations.case_of(each) for each in rest}
    locked = [case for case in locks.cases if case.locked]
    visible = [each for each in rest if not _is_near(cases[each], locked)]
    if written is None or is_locked or len(visible) < len(rest):
        return Split(visible, _open(visible, cases))
    in_the_open = [case for case in locks.cases if not case.locked]
    unseen = [
        (each, case)
        for each, case in reversed(cases.items())
        if case
        and written.conversations.isdisjoint(each.lineage)
        and not _is_near(case, in_the_open)
    ]
    for chosen, case in sorted(unseen, key=lambda pair: bool(pair[1].waits)):
        case = replace(case, locked=True)
        apart = [
            each
            for each in rest
            if {*each.lineage}.isdisjoint(chosen.lineage) and not _is_near(cases[each], [case])
        ]
        while True:  # With fewer open cases, more of the locked one is a secret.
            own = Locks([case, *_open(apart, cases)])
            before, apart = apart, [each for each in apart if not own.hides(each.episode)]
            if apart == before:
                break
        if apart and not any(map(own.leak_in, written.texts)):
            return Split(apart, _open(apart, cases), case)
    return Split(visible, _open(visible, cases))


def _is_near(case: TestCase | None, others: Sequence[TestCase]) -> bool:
    return case is not None and any(why_not_apart(case, other) for other in others)


def _open(visible: Sequence[Occasion], cases: dict[Occasion, TestCase | None]) -> list[TestCase]:
    """At most one for each task, and none twice. Those that need no review come first."""
    each_task = ([c for each in task if (c := cases[each])] for task in independent(visible))
    best = [min(found, key=lambda case: bool(case.waits)) for found in each_task if found]
    best.sort(key=lambda case: bool(case.waits))
    return list({case.exercise: case for case in best[::-1]}.values())[::-1][:_MOST_OPEN]
