"""Gates and repairs as lines for a person."""

from textwrap import indent

from ...protocol.cards import inline, quoted
from ...protocol.runs import Run
from ...protocol.skills import Candidate, Check, Comparison
from ...protocol.text import date, one_line
from ..colours import paint
from . import progress

_GOOD = ("ok", "passed", "repaired")
_BAD = ("failed", "refused", "revoked", "stopped")
_LAST_LINES = 5


def marked(word: str, width: int = 0) -> str:
    return paint(
        word.ljust(width), "green" if word in _GOOD else "red" if word in _BAD else "yellow"
    )


def gate(candidate: Candidate) -> list[str]:
    if not (last := candidate.gate):
        return []
    head = f"{paint(f'Gate {last.id}:', 'bold')} {marked(last.verdict)} · {date(last.at)}"
    lines = ["", f"{head} · sandbox: {last.sandbox}" if last.comparisons else head]
    if candidate.void:
        lines.append(paint(f"  It is void: {drifts(candidate)}.", "yellow"))
    lines += [line for each in last.checks for line in check(each)]
    for comparison in last.comparisons:
        lines += _comparison(comparison, last.baseline)
    return lines


def drifts(candidate: Candidate) -> str:
    return "; ".join(progress.DRIFTS.get(each, each) for each in candidate.void)


def check(check: Check) -> list[str]:
    first, *rest = list(map(inline, check.findings)) or [""]
    head = f"  {check.name:<12}  {marked(check.result, 7 if first else 0)}  {first}".rstrip()
    return [head, *(f"{'':25}{finding}" for finding in rest)]


def _comparison(comparison: Comparison, baseline: int) -> list[str]:
    mark = "(locked)" if comparison.locked else ""  # For an agent it is the name too.
    name = f"{inline(comparison.test_case).removesuffix(mark)} {mark}".strip()
    results = [f"candidate {_result(comparison.candidate)}"]
    if comparison.baseline:
        against = f"version {baseline}" if baseline else "with no skill"
        results.append(f"{against} {_result(comparison.baseline)}")
    run = comparison.candidate
    why = _why(run) if run and run.result not in (None, "passed") else []
    return [f"  Test case {name}: {', '.join(results)}", *why]


def _result(run: Run | None) -> str:
    return marked((run.result or "running") if run else "not run")


def _why(run: Run) -> list[str]:
    lines = [f"    {inline(run.reason)}"] if run.reason else []
    if run.receipts:
        receipt = run.receipts[-1]
        ending = "timed out" if receipt.exit_code is None else f"exited with {receipt.exit_code}"
        lines.append(f"    `{inline(receipt.part)}` {ending}")
        if output := receipt.output.strip().splitlines()[-_LAST_LINES:]:
            lines.append(indent(quoted(*(one_line(line, 200) for line in output)), "    "))
    return lines


def repair(candidate: Candidate) -> list[str]:
    if not (last := candidate.repair):
        return []
    allowed = last.allowance
    ledger = (
        f"{last.attempts} of {allowed.attempts} attempts, {last.tokens:,} of {allowed.tokens:,} "
        f"tokens, until {date(last.at + 60 * allowed.minutes)}"
    )
    labelled = {
        "Blame": last.blame or "",
        "Diagnosis": last.diagnosis,
        "Ledger": ledger,
        "Suggestion": last.suggestion,
    }
    return [
        "",
        f"{paint(f'Repair {last.id}:', 'bold')} {marked(last.state)} · {date(last.at)}",
        *(f"  {label:<12}  {inline(said)}" for label, said in labelled.items() if said),
    ]
