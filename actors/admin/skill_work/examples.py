"""Episodes and runs as a model is given them. Nothing of a locked test case gets past this."""

from collections.abc import Iterable

from msgspec import json
from msgspec.structs import replace

from ....protocol import cards
from ....protocol.events import CUT
from ....protocol.runs import Deed, Run
from ....protocol.skill_jobs import Example
from ....protocol.skills import Episode, TestCase
from ...faults.excerpt import excerpt
from ...skills.locks import Locks
from ..runner import Question
from .context import Stopped

_LONGEST_STEP, _MOST_STEPS = 600, 40


def of_episode(episode: Episode) -> Example:
    steps = [f"{event.outcome}: {_cut(cards.event_text(event))}" for event in episode.trace]
    lineage = tuple(filter(None, (episode.conversation, episode.task)))
    return Example(lineage=lineage, request=episode.request, outcome=episode.outcome, steps=steps)


def of_run(case: TestCase, run: Run) -> Example:
    steps = list(map(_step, run.trace))
    steps += [f"the check then failed: {_cut(receipt.output)}" for receipt in run.receipts]
    outcome = f"{run.result}: {run.reason}"
    return Example(lineage=case.lineage, request=case.exercise.prompt, outcome=outcome, steps=steps)


def _step(deed: Deed) -> str:
    ending = deed.denial or ("" if deed.exit_code is None else f"exit {deed.exit_code}")
    return _cut(f"{deed.tool} {deed.target} {ending}\n{deed.output}".rstrip())


def _cut(text: str) -> str:
    return excerpt(text, _LONGEST_STEP, "")


def allowed(examples: Iterable[Example], locks: Locks, room: int) -> list[Example]:
    """Those that are apart from each locked test case, within `room` bytes."""
    kept: list[Example] = []
    for example in examples:
        if locks.covers(*example.lineage) or locks.leak_in(example.request):
            continue
        steps = [CUT if locks.leak_in(step) else step for step in example.steps[-_MOST_STEPS:]]
        example = replace(example, steps=steps)
        if (size := len(json.encode(example))) <= room:
            kept.append(example)
            room -= size
    return kept


def check_is_clean(question: Question, locks: Locks) -> None:
    """The skill's own text may hold one."""
    if locks.leak_in(question.packet):
        raise Stopped("it repeats a locked test case, which no model may see. Take that out")
