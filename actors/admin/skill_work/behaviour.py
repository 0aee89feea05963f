"""What the runs of a gate come to. This is a pure function. It names no locked test case."""

from collections.abc import Sequence

from ....protocol.runs import Run, RunResult
from ....protocol.skills import LEAST_CASES, Check, Comparison, TestCase, Verdict, are_enough
from .checks import check_of

_RANKS: dict[RunResult | None, int] = {"passed": 2, "held": 2, "fixed": 1}
_TOO_FEW = (
    f"one good run is no proof: it takes {LEAST_CASES} test cases that need work, one of them "
    "locked. Add or accept some with `hardwon skill test`"
)


def rank(run: Run | None) -> int:
    return _RANKS.get(run.result, 0) if run else 0


def not_run(why: str) -> Check:
    return Check("behaviour", "not run", (why,))


def why_too_few(cases: Sequence[TestCase | Comparison]) -> str:
    return "" if are_enough(cases) else _TOO_FEW


def is_a_failure(each: Comparison) -> bool:
    """Against a current version only a regression counts."""
    return rank(each.candidate) < (rank(each.baseline) if each.baseline else 1)


def judge(comparisons: Sequence[Comparison]) -> Check:
    faults = [_fault(each) for each in comparisons if is_a_failure(each)]
    doubts = [
        f"{_name(each)} fails with the current version too"
        for each in comparisons
        if each.baseline and not (rank(each.candidate) or rank(each.baseline))
    ]
    telling = [c for c in comparisons if not (c.candidate and c.candidate.result == "held")]
    if not faults and (why := why_too_few(telling)):
        return not_run(f"some checks pass before anything is done, and {why}")
    if not faults and why_too_few([each for each in telling if rank(each.candidate)]):
        faults = [f"it must solve {LEAST_CASES} test cases, one of them locked"]
    return check_of("behaviour", faults, doubts)


def verdict_of(checks: Sequence[Check]) -> Verdict:
    results = {check.result for check in checks}
    return "failed" if "failed" in results else "not run" if "not run" in results else "passed"


def _name(each: Comparison) -> str:
    return "a locked test case" if each.locked else each.test_case


def _fault(each: Comparison) -> str:
    if not (each.baseline and each.candidate):
        return f"{_name(each)} fails"
    return f"{_name(each)} regresses from {each.baseline.result} to {each.candidate.result}"
