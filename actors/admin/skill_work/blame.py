"""What a failure is put down to. Only the skill's own is patched. These are pure functions."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ....protocol.events import Edited, Fault, Ran
from ....protocol.runs import Run
from ....protocol.skills import Blame, Comparison, Episode, Gate
from ....protocol.text import one_line
from ...faults.log import lines_of
from ...faults.signature import fault_in
from .behaviour import is_a_failure, rank

_CANNOT_RUN = (126, 127)  # The shell's exit codes.
_OUTAGE = re.compile(
    r"(?i)could not resolve|name resolution|network is unreachable|connection (?:refused|reset)"
    r"|ENOTFOUND|EAI_AGAIN|ECONNREFUSED|no space left|out of memory|too many open files"
)
_NO_TESTS = re.compile(r"(?i)no tests (?:ran|found|collected)|no test (?:files found|specified)")
_ASSERTION = re.compile(r"(?i)\bassert")


class Attribution(NamedTuple):
    blame: Blame
    why: str


def of_gate(gate: Gate, comparisons: Sequence[Comparison]) -> Attribution:
    """Of one that failed. The locked test cases have no say in it."""
    for check in gate.checks:
        if check.result == "failed" and check.name != "behaviour":
            blame: Blame = "environment" if check.name == "dependencies" else "skill"
            return Attribution(blame, f"{check.name}: {check.findings[0]}")
    found: list[Attribution] = []
    for each in failing(comparisons):
        if run := each.candidate:
            blame, why = _of_run(run, is_regression=rank(each.baseline) > rank(run))
            found.append(Attribution(blame, f"{each.test_case}: {why}"))
    only_locked = Attribution(
        "no reliable check", "only locked test cases fail, and repair sees none"
    )
    return min(found, key=lambda each: each.blame != "skill", default=only_locked)


def failing(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Of the open test cases: those that count against it, or else all that it does not solve."""
    visible = [each for each in comparisons if not each.locked]
    unsolved = [c for c in visible if c.candidate and c.candidate.result in ("failed", "refused")]
    return list(filter(is_a_failure, visible)) or unsolved


def _of_run(run: Run, is_regression: bool) -> Attribution:
    receipt = run.receipts[-1] if run.receipts else None
    said = line_of(receipt.output) if receipt else run.reason
    if run.result == "refused":
        return Attribution("environment", f"the model or a tool broke the run ({run.reason})")
    if run.reason.startswith("time limit"):
        return Attribution("environment", f"the provider or a command was slow ({run.reason})")
    # In a local fix the broker denies more, and by then the failure has happened.
    attempt = takewhile(lambda deed: deed.tool != "finish", run.trace)
    if denial := next((deed.denial for deed in attempt if deed.denial), ""):
        return Attribution("permission", denial)
    if is_regression:  # The current version did it in the same place.
        return Attribution("skill", said)
    if receipt and (receipt.exit_code in (None, *_CANNOT_RUN) or _NO_TESTS.search(receipt.output)):
        return Attribution("no reliable check", f"`{one_line(receipt.part, 80)}` decides nothing")
    last_runs = {deed.target: deed for deed in run.trace if deed.tool == "run"}.values()
    outputs = [deed.output for deed in last_runs if deed.exit_code != 0]
    outputs += [receipt.output] if receipt else []
    written = [deed.target for deed in run.trace if deed.tool in ("write", "edit")]
    faults = ((fault_in(lines_of(output)), output) for output in outputs)
    outside = (each for fault, output in faults for each in _outside(fault, output, written))
    return next(outside, Attribution("skill", said))


def of_episode(episode: Episode) -> Attribution:
    runs = [event.activity for event in episode.trace if isinstance(event.activity, Ran)]
    last_runs = {ran.command: ran for ran in runs}.values()
    if denied := next((ran for ran in last_runs if ran.cut_short == "denied"), None):
        return Attribution("permission", f"`{one_line(denied.command, 80)}` was denied")
    failed = [ran for ran in last_runs if ran.verdict.outcome == "failure"]
    if episode.outcome != "failed" or not failed:
        return Attribution("no reliable check", f"the episode's outcome is {episode.outcome}")
    edited = (event.activity for event in episode.trace if isinstance(event.activity, Edited))
    written = [edit.path for each in edited for edit in each.edits]
    outside = (each for ran in failed for each in _outside(ran.verdict.fault, ran.output, written))
    return next(outside, Attribution("skill", line_of(failed[-1].output)))


def _outside(fault: Fault | None, output: str, written: Sequence[str]) -> Iterator[Attribution]:
    if fault and (_ASSERTION.search(fault.line) or _is_the_projects(fault, written)):
        return  # A test that fails may quote any words.
    if fault and fault.kind == "refused":
        yield Attribution("permission", one_line(fault.line, 160))
    elif (fault and fault.kind == "missing") or _OUTAGE.search(output):
        yield Attribution("environment", line_of(output))


def _is_the_projects(fault: Fault, written: Sequence[str]) -> bool:
    """What is missing was the task's to make: a module of a package that is there, or a file."""
    if "No module named" in fault.line and "." in fault.subject:
        return True
    return bool(fault.subject) and any(fault.subject in re.split(r"[/.]", path) for path in written)


def line_of(output: str) -> str:
    fault = fault_in(lines_of(output))
    line = fault.line if fault else output.strip().rpartition("\n")[2]
    return one_line(line, 160) or "its check fails"
