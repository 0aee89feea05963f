"""The failures that a command put an end to. A bug that was mended teaches a skill nothing."""

from collections.abc import Iterator, Sequence

from ...protocol.text import one_line
from ..actions import Run
from .outcomes import Work
from .patterns import common
from .quoting import code
from .steps import does_something, portable, text_of

_MOST_PITFALLS, _MOST_STEPS, _LONGEST_COMMAND = 3, 3, 200


def pitfalls(works: Sequence[Work]) -> list[str]:
    """As lines of a list. Those that most traces met come first."""
    met: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for work in works:
        for kind, pitfall in dict(_cured(work)).items():
            met.setdefault(kind, []).append(pitfall)
    lines: list[str] = []
    for ways in sorted(met.values(), key=len, reverse=True)[:_MOST_PITFALLS]:
        fault, command, passed_as, *cure = (common(each) for each in zip(*ways, strict=True))
        after = f" after {', then '.join(map(code, cure))}" if cure else ""
        as_ = f" as {code(passed_as)}" if passed_as else ""
        lines.append(f"- {code(command)} failed with {code(fault)}. It passed{as_}{after}.")
    return lines


def _cured(work: Work) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
    """Each by its kind: the fault, the command, how that was corrected, and the cure's steps."""
    last_failures = {end: start for start, end in sorted(work.cures.items())}
    for end, start in last_failures.items():
        runs = [action for action in work.actions[start : end + 1] if isinstance(action, Run)]
        failed, *between, passed = runs
        if len(runs) <= end - start or not (fault := failed.event.fault):
            continue  # With an edit between them, nothing tells what helped.
        cure = [run.command for run in between if run.result == "passed" and does_something(run)]
        is_corrected = passed.command.manner != failed.command.manner
        passed_as = text_of(passed.command) if is_corrected else ""
        texts = text_of(failed.command), passed_as, *map(text_of, cure)
        is_brief = all(len(text) <= _LONGEST_COMMAND and "\n" not in text for text in texts)
        if (cure or is_corrected) and len(cure) <= _MOST_STEPS and is_brief:
            new_name = passed.command.name if is_corrected else ""
            names = failed.command.name, new_name, *(c.name for c in cure)
            line = one_line(portable(fault.line, failed.command.checkout), 120)
            yield (fault.kind, *names), (line, *texts)
