"""The two arms against each other, by one measure at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...protocol.text import count
from .intervals import FEWEST_TASKS, bootstrap
from .records import ARMS, Arm, Attempt, Frozen


@dataclass(frozen=True)
class Measure:
    title: str
    of: Callable[[Attempt], float | None]
    more_is_better: bool = False
    if_all_zero: str = ""  # Why that would be no finding.


MEASURES = {
    "passed": Measure("Passed, %", lambda run: {"pass": 100, "fail": 0}.get(run.outcome), True),
    "seconds": Measure("Seconds", lambda run: run.seconds),
    "tool_calls": Measure("Tool calls", lambda run: run.tool_calls),
    "worker_tokens": Measure("Worker tokens", lambda run: run.worker_tokens),
    "admin_tokens": Measure(
        "Admin tokens", lambda run: run.admin_tokens, if_all_zero="no admin ran"
    ),
}

Finding = Literal["better", "worse", "no clear difference", "no claim", "off"]


class Comparison(Struct, frozen=True, kw_only=True):
    finding: Finding  # Of the arm with memory.
    why: str = ""  # It is off, or has no interval.
    means: dict[Arm, float] = {}  # For a run.
    difference: float | None = None  # With memory, less without.
    interval: tuple[float, float] | None = None
    by_task: dict[str, dict[Arm, float]] = {}


def compare(
    frozen: Frozen, runs: Sequence[Attempt], measure: Measure, may_claim: bool
) -> Comparison:
    """Leaving out the pairs that lack a figure would favour the arm that times out more."""
    pairs = frozen.pairs
    if missing := pairs - count_pairs(runs):
        return Comparison(finding="off", why=f"{missing} of {count(pairs, 'pair')} missing")
    values: Mapping[str, dict[Arm, list[float]]] = {
        task.name: {arm: [] for arm in ARMS} for task in frozen.tasks
    }
    for run in runs:
        if (value := measure.of(run)) is None:
            unknown = sum(measure.of(each) is None for each in runs)
            return Comparison(finding="off", why=f"unknown in {count(unknown, 'run')}")
        values[run.task][run.arm].append(value)
    if measure.if_all_zero and not any(map(measure.of, runs)):
        return Comparison(finding="off", why=measure.if_all_zero)
    by_task: dict[str, dict[Arm, float]] = {
        task: {arm: fmean(arms[arm]) for arm in ARMS} for task, arms in values.items()
    }
    differences = [arms["with"] - arms["without"] for arms in by_task.values()]
    found = Comparison(
        finding="no claim",
        means={arm: fmean(arms[arm] for arms in by_task.values()) for arm in ARMS},
        difference=fmean(differences),
        interval=bootstrap(differences, frozen.terms.seed),
        by_task=by_task,
    )
    if not found.interval:
        return replace(found, why=f"an interval needs {FEWEST_TASKS} tasks")
    low, high = found.interval
    if min(differences) == max(differences):  # An interval of no width would read as certainty.
        found = replace(found, interval=None, why="none: the same in each task")
    if not may_claim:
        return found
    if low <= 0 <= high:
        return replace(found, finding="no clear difference")
    return replace(found, finding="better" if (low > 0) == measure.more_is_better else "worse")


def count_pairs(runs: Sequence[Attempt]) -> int:
    with_, without = ({(r.task, r.repeat) for r in runs if r.arm == arm} for arm in ARMS)
    return len(with_ & without)
