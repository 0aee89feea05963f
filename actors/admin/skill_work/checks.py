"""The checks of the gate that need no run: source, structure and length."""

import re
import sqlite3
from collections.abc import Iterable, Iterator

from ....protocol.memory import Body, Memory
from ....protocol.skill_text import LONGEST_DESCRIPTION, LONGEST_NAME, OUR_NAMES, is_name
from ....protocol.skills import Check, CheckName
from ....protocol.text import one_line
from ....storage import memories
from ...prompts.rules import is_grant
from ...shell.risk import risk_of
from ...skills import markdown
from ...skills.locks import Locks
from ..budget import tokens_in

LONGEST_NEW = 3_000  # Characters.
MOST_GROWTH, MOST_OF_A_SECTION, MOST_OF_THE_WHOLE = 1_000, 0.25, 0.2  # Tokens, and shares.


def check_of(name: CheckName, faults: Iterable[str], doubts: Iterable[str] = ()) -> Check:
    faults, doubts = tuple(dict.fromkeys(faults)), tuple(dict.fromkeys(doubts))
    return Check(name, "failed" if faults else "review" if doubts else "ok", faults + doubts)


def source(db: sqlite3.Connection, candidate: Memory, locks: Locks) -> Check:
    """Where it is from, and whether it asks for more than a procedure may."""
    body, sources = candidate.body, memories.sources(db, candidate)
    said = f"{body.conditions}\n{body.conclusion}"
    faults = {
        "none of its sources still stands": not sources,
        "it was drawn from the work that a locked test case was drawn from": locks.covers(
            *(each.conversation for each in sources if each.conversation)
        ),
        "it repeats a locked test case": locks.leak_in(said),
    }
    sentences = re.split(r"(?<=[.!?])\s+|(?<=[。！？\n])", said)
    doubts = [f"it reads as a permission: {one_line(s, 100)}" for s in sentences if is_grant(s)]
    risks = ((risk_of([code.text], []), code.text) for code in markdown.code_in(body.conclusion))
    doubts += [f"it {risk}: {one_line(text, 100)}" for risk, text in risks if risk]
    return check_of("source", filter(faults.get, faults), doubts)


def why_no_name(name: str) -> str:
    if name in OUR_NAMES:
        return f"{name} is the name of Hardwon's own skill"
    rule = f"a name is up to {LONGEST_NAME} of a-z and 0-9, with single hyphens between them"
    return "" if is_name(name) else rule


def structure(body: Body) -> Check:
    text = body.conclusion
    faults = {
        "it has no description": not body.conditions,
        f"its description is over {LONGEST_DESCRIPTION:,} characters": (
            len(body.conditions) > LONGEST_DESCRIPTION
        ),
        "it has no text but headings": not re.search(r"(?m)^[ \t]*[^#\s]", text),
        "its text begins with front matter of its own": text.startswith("---\n"),
        "a block of code is not closed": markdown.has_open_fence(text),
        # Claude Code runs these as it loads a skill, before any model or person has a say.
        "it has a command that a host would run on loading it (! before `, or after ```)": bool(
            re.search(r"(?m)(?:^|\s)!`|```!", text)
        ),
    }
    return check_of(
        "structure", filter(None, [why_no_name(body.title), *filter(faults.get, faults)])
    )


def length(body: Body, current: Body | None) -> Check:
    return check_of("length", (), _growths(body, current))


def _growths(body: Body, current: Body | None) -> Iterator[str]:
    split = "It may be better as two skills."
    if not current:
        if (size := len(body.conditions) + len(body.conclusion)) > LONGEST_NEW:
            yield f"it has {size:,} characters, and a new skill as a rule {LONGEST_NEW:,}. {split}"
        return
    before = markdown.sections_of(current.conclusion)
    for heading, text in markdown.sections_of(body.conclusion).items():
        if grown := _growth(before.get(heading, ""), text, MOST_OF_A_SECTION):
            yield f"the section “{one_line(heading, 60) or 'at the top'}” {grown}"
    if grown := _growth(current.conclusion, body.conclusion, MOST_OF_THE_WHOLE):
        yield f"the whole {grown}. {split}"


def _growth(before: str, after: str, share: float) -> str:
    old, new = tokens_in(before), tokens_in(after)
    return (
        f"grows from {old:,} to {new:,} tokens" if new - old > max(old * share, MOST_GROWTH) else ""
    )
