"""What a reader must know, so as not to take a report's figures for more than they are."""

from collections.abc import Mapping, Sequence

from ...protocol.text import count
from .comparisons import Comparison
from .intervals import FEWEST_TASKS
from .records import ARMS, Attempt, Frozen

_FEW_TASKS = 20


def notes_on(
    frozen: Frozen,
    runs: Sequence[Attempt],
    cut_off: Sequence[Attempt],
    comparisons: Mapping[str, Comparison],
) -> list[str]:
    tasks, spent = len(frozen.tasks), frozen.memory.admin_tokens
    passed = comparisons["passed"].by_task.items()
    worse = ", ".join(task for task, arms in passed if arms["with"] < arms["without"])
    timed_out = [run for run in runs if run.ending == "timed out"]
    models = {run.model for run in runs} - {""}
    notes: list[str] = []
    if worse:
        notes.append(f"Failed more often with memory, whatever that saved: {worse}.")
    if timed_out:
        notes.append(
            f"Ran out of time: {_by_arm(timed_out)}. Their seconds and tool calls end at the "
            "limit, so a run that hung looks frugal."
        )
    if cut_off:
        notes.append(f"Interrupted or turned away, and in no figure: {_by_arm(cut_off)}.")
    if runs and not any(run.cards for run in runs):
        notes.append("No card was shown in any run.")
    if spent != 0:
        admin = "an unknown number of" if spent is None else f"{spent:,}"
        notes.append(
            f"Before the runs, {admin} admin tokens went into the memory. They are in no "
            "comparison."
        )
    if FEWEST_TASKS <= tasks < _FEW_TASKS:
        notes.append(
            f"With {tasks} tasks the intervals are rough, and only a large effect shows. No clear "
            "difference does not mean that there is none."
        )
    if any(each.finding in ("better", "worse") for each in comparisons.values()):
        notes.append(
            "Where memory changes nothing, each measure still comes out better or worse about one "
            "time in 15."
        )
    if not frozen.terms.suite:
        notes.append("The shipped suite was built around traps. It says little of other work.")
    if frozen.memory.is_learned:
        notes.append("The memory was learned from scripted commands, so it is a best case.")
    if len(models) == 1 and frozen.subject.model not in models:
        notes.append(f"The model that answered is {', '.join(models)}.")
    if frozen.terms.real_model:
        notes.append("That the model is real is the word of whoever froze this.")
    return notes


def _by_arm(attempts: Sequence[Attempt]) -> str:
    with_, without = (sum(each.arm == arm for each in attempts) for arm in ARMS)
    return f"{count(with_, 'run')} with memory, {without} without"
