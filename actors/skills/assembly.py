"""The text of a skill, put together from what was asked and what was seen to work."""

import re
from collections.abc import Sequence
from textwrap import indent

from ...protocol.events import CUT, Event
from ...protocol.memory import Body, Intent
from ...protocol.text import count, one_line, plain
from ..actions import SOME_SOURCE
from .outcomes import Work
from .patterns import GAP, common
from .pitfalls import pitfalls
from .quoting import block, code, prose
from .steps import Step, shared, steps_of, text_of

_MOST_STEPS, _MOST_LINES, _MOST_CHECKS = 20, 6, 4
_LONGEST_COMMAND, _LONGEST_SUMMARY = 600, 200
_ROOM = 2_400  # Past this, the examples go. A new skill of over 3,000 characters needs a review.


def assemble(name: str, intent: Intent, traces: Sequence[Sequence[Event]]) -> Body:
    works = [Work(trace) for trace in traces if trace]
    steps = shared([steps_of(work) for work in works])
    check = _check(works)
    text = _text(intent, works, steps, check, with_examples=True)
    if len(text) > _ROOM:
        text = _text(intent, works, steps, check, with_examples=False)
    return Body(
        kind="skill",
        title=name,
        conditions=_description(name, intent, steps),
        conclusion=text,
        intent=intent,
    )


def _description(name: str, intent: Intent, steps: Sequence[Sequence[Step]]) -> str:
    """A host's model chooses by it, and may see only its beginning. So the goal comes first."""
    goal = one_line(intent.goal.replace(GAP, "…"), _LONGEST_SUMMARY) or name.replace("-", " ")
    files = [ways[0].text for ways in steps if ways[0].edit and len({s.text for s in ways}) == 1]
    commands = [ways[0].name for ways in steps if not ways[0].is_routine]
    deeds = [
        f"{verb} {', '.join(one_line(each, 80) for each in named[:3])}"
        for verb, texts in (("changes", files), ("runs", commands))
        if (named := [each for each in dict.fromkeys(texts) if each not in ("", SOME_SOURCE)])
    ]
    how = f" It {', and '.join(deeds)}." if deeds else ""
    text = f"{_sentence(goal)}{how} Use it for this and for the like."
    # Some hosts refuse a description that holds angle brackets.
    return plain(text).replace("<", "‹").replace(">", "›")


def _text(
    intent: Intent,
    works: Sequence[Work],
    steps: Sequence[Sequence[Step]],
    check: str,
    with_examples: bool,
) -> str:
    said = [_step(ways, with_examples) for ways in steps[:_MOST_STEPS]]
    late = [at for at, ways in enumerate(steps) if all(step.follows_proof for step in ways)]
    if check and late and late[0] < len(said):  # As a tag, which must not come before the tests.
        said.insert(late[0], "Verify, as below.")
    lines = [
        f"{number}. " + indent(text, " " * len(f"{number}. ")).lstrip()
        for number, text in enumerate(said, 1)
    ]
    if len(steps) > _MOST_STEPS:
        lines.append(f"\n{count(len(steps) - _MOST_STEPS, 'further step')} did not fit here.")
    if lines:
        passed = sum(work.outcome == "passed" for work in works)
        seen = f"As done in {count(len(works), 'earlier task')}"
        seen += (
            ""
            if passed == len(works)
            else f", {passed or 'none'} with a check that passed at its end"
        )
        gap = f" {code(GAP)} stands for what differed." if GAP in "".join(lines) else ""
        lines.insert(0, f"{seen}. Paths start at the top of the checkout.{gap}\n")
    sections = {
        "Goal": prose(_sentence(intent.goal)) if intent.goal else "",
        "Constraints": "\n".join(f"- {prose(_sentence(each))}" for each in intent.prohibitions),
        "Steps": "\n".join(lines),
        "Deliverables": "\n".join(f"- {prose(each)}" for each in intent.deliverables),
        "Verify": check,
        "Pitfalls": "\n".join(pitfalls(works)),
    }
    return plain("\n\n".join(f"## {title}\n\n{text}" for title, text in sections.items() if text))


def _step(ways: Sequence[Step], with_examples: bool) -> str:
    texts = [step.text for step in ways]
    pattern, edits = common(texts), [step.edit for step in ways if step.edit]
    if not edits:
        hidden = "" if any(step.is_seen for step in ways) else " (its own result was not seen)"
        return _run("Run", texts, hidden, with_examples)
    if pattern == SOME_SOURCE:
        return "Edit the source. A script did this, so the files are not on record."
    line = f"{'Create' if all(edit.created for edit in edits) else 'Edit'} {code(pattern)}"
    changes = [
        *(f"- {each}" for each in edits[0].removed if each not in edits[0].added),
        *(f"+ {each}" for each in edits[0].added if each not in edits[0].removed),
    ]
    if not (with_examples and changes):
        return line + (f", such as {code(texts[0])}." if pattern != texts[0] else ".")
    is_alike = len(edits) > 1 and len({(edit.removed, edit.added) for edit in edits}) == 1
    where = f", in {code(texts[0])}" if pattern != texts[0] else ""
    changes = changes if len(changes) <= _MOST_LINES else [*changes[:_MOST_LINES], CUT]
    diff = block("\n".join(changes), "diff")
    return f"{line}:\n{diff}" if is_alike else f"{line}. For example{where}:\n{diff}"


def _run(verb: str, texts: Sequence[str], remark: str, with_example: bool) -> str:
    pattern = common(texts)
    if len(pattern) > _LONGEST_COMMAND:  # A command that is cut must not look like a whole one.
        return f"{verb} a long command that begins {code(one_line(pattern, 100))}{remark}."
    if "\n" in pattern:
        return f"{verb}{remark}:\n{block(pattern, 'sh')}"
    has_example = with_example and pattern != texts[0] and len(texts[0]) < _LONGEST_SUMMARY
    example = f", such as {code(texts[0])}" if has_example else ""
    return f"{verb} {code(pattern)}{example}{remark}."


def _check(works: Sequence[Work]) -> str:
    """The checks that most of them ended with, or else the commonest."""
    found: dict[str, list[str]] = {}
    for work in works:
        for name, check in {run.command.name: run.command for _, run in work.proofs}.items():
            found.setdefault(name, []).append(text_of(check))
    if not found:
        return ""
    usual = [texts for texts in found.values() if 2 * len(texts) > len(works)]
    first, *rest = usual[:_MOST_CHECKS] or [max(found.values(), key=len)]
    lines = [
        _run("After the last edit, run", first, "", with_example=True),
        *(_run("Then run", texts, "", with_example=True) for texts in rest),
        "Each must pass." if rest else "It must pass.",
    ]
    return "\n".join(lines)


def _sentence(text: str) -> str:
    first, space, rest = text.partition(" ")
    first = first.capitalize() if re.fullmatch(r"[a-z]+(?:['’]t)?", first) and space else first
    end = "" if re.search(r"[.!?。！？…]”?$", text) else "。" if text[-1:] >= "\u3040" else "."
    return f"{first}{space}{rest}{end}"
