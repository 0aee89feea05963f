"""A memory in words, for an agent and for a person alike.

Hardwon's own words start at the margin and stored text never does, so that it cannot pass for them.
"""

import re

from .events import Edit
from .memory import Body, Fix, Memory
from .text import ago, count, one_line, plain

BUDGET = 2_400  # Characters.
FRAME = "[hardwon] Reference from earlier work in this project; check that it applies."

_OUR_MARK = re.compile(r"(?i)\[(\s*hardwon\s*)\]")
# Hosts wrap a card in tags of their own, which stored text must not close or open.
_HOST_TAG = re.compile(
    r"(?i)<(?=/?\s*(?:system|developer|user|assistant|human|hook|tool|function)[\w-]*\s*>|\|)"
)


def card(memory: Memory, now: float) -> str:
    """The whole memory or, if that does not fit, a pointer to it. Nothing is cut midway."""
    whole = "\n".join([FRAME, headline(memory, now), content(memory.body)])
    if len(whole) <= BUDGET:
        return whole
    pointer = quoted(
        memory.body.title, f"Too long to show. Read it with `hardwon show {memory.id}`."
    )
    return "\n".join([FRAME, headline(memory, now), pointer])


def no_fix_card(fault_line: str, conversations: int) -> str:
    seen = f"Seen in {count(conversations, 'conversation')}, no fix seen:"
    return "\n".join([FRAME, seen, quoted(fault_line)])


def headline(memory: Memory, now: float) -> str:
    when = ago(now - memory.last_at)
    if memory.body.fix:
        times = f"{memory.worked} of {count(memory.tried, 'time')}"
        record = f"worked {times}, last {when} in {memory.last_host}"
    else:
        record = f"from {'an' if memory.origin[0] in 'ai' else 'a'} {memory.origin}, {when}"
    return " · ".join([memory.id, memory.tier, memory.evidence, record])


def content(body: Body) -> str:
    if body.fix:
        failed = f"`{one_line(body.command, 200)}` failed: {body.error}"
        return quoted(failed, *_fix(body.fix))
    says_more = not one_line(body.conclusion, BUDGET).startswith(body.title.rstrip("…"))
    return quoted(
        *([body.title] if says_more else []),
        body.conclusion,
        *([f"When: {body.conditions}"] if body.conditions else []),
        *([f"Files: {', '.join(body.files)}"] if body.files else []),
    )


def _fix(fix: Fix) -> list[str]:
    steps = [f"`{step}`" if isinstance(step, str) else _edit(step) for step in fix.steps]
    if len(steps) > 1:
        steps = ["That error was gone after:", *(f"  {n}. {s}" for n, s in enumerate(steps, 1))]
    elif steps:
        steps = [f"That error was gone after: {steps[0]}"]
    return [*steps, f"It passed as: `{fix.passed_as}`"] if fix.passed_as else steps


def _edit(edit: Edit) -> str:
    diff = [f"- {line}" for line in edit.removed if line not in edit.added]
    diff += [f"+ {line}" for line in edit.added if line not in edit.removed]
    return "\n    ".join([f"{'writing' if edit.created else 'an edit to'} {edit.path}", *diff])


def quoted(*texts: str) -> str:
    text = _HOST_TAG.sub("‹", _OUR_MARK.sub(r"(\1)", plain("\n".join(texts))))
    return "\n".join(f"  {line}".rstrip() for line in text.split("\n"))
