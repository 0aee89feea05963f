"""The report, as plain data. It is worked out anew from the runs each time."""

import math
from collections.abc import Sequence

from msgspec import Struct

from ...protocol.text import count
from .comparisons import MEASURES, Comparison, compare, count_pairs
from .intervals import FEWEST_TASKS
from .notes import notes_on
from .records import ARMS, Arm, Attempt, Frozen

_ROUND_USAGE = 100  # Three real counts share so large a factor once in 20,000 times.


class Total(Struct, frozen=True, kw_only=True):
    known: float  # The sum, of the runs that have this figure.
    unknown: int  # The runs that lack it.


class Totals(Struct, frozen=True, kw_only=True):
    runs: int
    outcomes: dict[str, int]
    timed_out: int
    totals: dict[str, Total]


class Retrieval(Struct, frozen=True, kw_only=True):
    """From the start of a hook to its reply, in the arm with memory."""

    hooks: int
    median_ms: int | None
    p95_ms: int | None
    longest_ms: int | None
    late: int
    cards: int


class Report(Struct, frozen=True, kw_only=True):
    synthetic: bool
    verdict: str
    no_claim: list[str]  # Each reason for which it supports none.
    notes: list[str]
    planned: int
    arms: dict[Arm, Totals]
    comparisons: dict[str, Comparison]
    retrieval: Retrieval
    frozen: Frozen
    runs: list[Attempt]
    cut_off: list[Attempt]  # Attempts that said nothing of the agent.


def summarise(frozen: Frozen, attempts: Sequence[Attempt]) -> Report:
    runs = [each for each in attempts if each.counts]
    cut_off = [each for each in attempts if not each.counts]
    synthetic = why_synthetic(frozen, attempts)
    no_claim = [f"SYNTHETIC: {synthetic}"] if synthetic else []
    no_claim += _flaws(frozen, runs)
    comparisons = {
        name: compare(frozen, runs, measure, not no_claim) for name, measure in MEASURES.items()
    }
    return Report(
        synthetic=bool(synthetic),
        verdict=f"This supports no claim. {' '.join(no_claim)}"
        if no_claim
        else _verdict(comparisons),
        no_claim=no_claim,
        notes=notes_on(frozen, runs, cut_off, comparisons),
        planned=2 * frozen.pairs,
        arms={arm: _totals([run for run in runs if run.arm == arm]) for arm in ARMS},
        comparisons=comparisons,
        retrieval=_retrieval(runs),
        frozen=frozen,
        runs=runs,
        cut_off=cut_off,
    )


def why_synthetic(frozen: Frozen, attempts: Sequence[Attempt] = ()) -> str:
    """In doubt it is, so that nobody can forget to say so."""
    terms = frozen.terms
    used = {(each.task, each.worker.input) for each in attempts if each.worker}
    if terms.synthetic or any(each.is_scripted for each in attempts):
        return "The model is scripted."
    if len({task for task, _ in used}) >= 3 and math.gcd(*(n for _, n in used)) >= _ROUND_USAGE:
        return "All token counts are multiples of one number, as a script's are."
    if terms.real_model:
        return ""
    if frozen.subject.is_local:
        return "The model is served on this machine, and was not frozen with --real-model."
    return "A command did the work, and was not frozen with --real-model." if terms.command else ""


def _flaws(frozen: Frozen, runs: Sequence[Attempt]) -> list[str]:
    pairs, models = frozen.pairs, {run.model for run in runs} - {""}
    unheard = sum(run.arm == "with" and not run.events for run in runs)
    flaws = {
        f"Only {count_pairs(runs)} of {count(pairs, 'pair')} are done.": count_pairs(runs) < pairs,
        f"There are too few tasks: it takes {FEWEST_TASKS}.": len(frozen.tasks) < FEWEST_TASKS,
        f"Several models answered: {', '.join(sorted(models))}.": len(models) > 1,
        f"No hook was heard in {count(unheard, 'run')} with memory.": unheard and frozen.terms.host,
    }
    return [said for said, holds in flaws.items() if holds]


def _verdict(comparisons: dict[str, Comparison]) -> str:
    def titles(finding: str) -> str:
        names = (name for name, each in comparisons.items() if each.finding == finding)
        return ", ".join(name.replace("passed", "passes").replace("_", " ") for name in names)

    parts = {
        "Better with memory": titles("better"),
        "Worse with memory": titles("worse"),
        "No clear difference": titles("no clear difference"),
        "Not compared": titles("off"),
    }
    return " ".join(f"{finding}: {names}." for finding, names in parts.items() if names)


def _totals(runs: Sequence[Attempt]) -> Totals:
    def total(values: list[float | None]) -> Total:
        return Total(known=round(sum(filter(None, values)), 3), unknown=values.count(None))

    totals = {name: total([*map(MEASURES[name].of, runs)]) for name in MEASURES if name != "passed"}
    for part in ("input", "cached", "output"):
        totals[f"worker_{part}"] = total([run.worker and getattr(run.worker, part) for run in runs])
    return Totals(
        runs=len(runs),
        outcomes={o: sum(run.outcome == o for run in runs) for o in ("pass", "fail", "unknown")},
        timed_out=sum(run.ending == "timed out" for run in runs),
        totals=totals,
    )


def _retrieval(runs: Sequence[Attempt]) -> Retrieval:
    times = sorted(ms for run in runs for ms in run.hook_ms)

    def at(share: float) -> int | None:
        return times[math.ceil(share * len(times)) - 1] if times else None

    return Retrieval(
        hooks=len(times),
        median_ms=at(0.5),
        p95_ms=at(0.95),
        longest_ms=at(1),
        late=sum(run.late for run in runs),
        cards=sum(run.cards for run in runs),
    )
