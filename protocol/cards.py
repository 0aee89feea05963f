"""A memory in words, for an agent and for a person alike.

Hardwon's own words start at the margin and stored text never does, so that it cannot pass for them.
"""

import re

from .events import Edit
from .memory import Body, Fix, Memory
from .text import ago, count, date, one_line, plain

FRAME = "[hardwon] Reference from earlier work in this project; check that it applies."

_OUR_MARK = re.compile(r"(?i)\[(\s*hardwon\s*)\]")
# Hosts wrap a card in tags of their own, which stored text must not close or open.
_HOST_TAG = re.compile(
    r"(?i)<(?=/?\s*(?:system|developer|user|assistant|human|hook|tool|function)[\w-]*\s*>|\|)"
)


def card(memory: Memory, now: float) -> str:
    return f"{headline(memory, now)}\n{content(memory.body)}"


def pointer(memory: Memory, now: float) -> str:
    how = f"Too long to show. Read it with `hardwon show {memory.id}`."
    return f"{headline(memory, now)}\n{quoted(memory.body.title, how)}"


def earlier_work(memory: Memory, name: str) -> str:
    day = date(memory.last_at).partition(" ")[0]
    return f"{memory.id} · work · {day} · earlier work names `{inline(name)}`; see work_memory_read"


def no_fix_card(fault_line: str, conversations: int) -> str:
    return f"Seen in {count(conversations, 'conversation')}, no fix seen:\n{quoted(fault_line)}"


def headline(memory: Memory, now: float) -> str:
    when = ago(now - memory.last_at)
    if memory.body.fix:
        times = f"{memory.worked} of {count(memory.tried, 'time')}"
        record = f"worked {times}, last {when} in {memory.last_host}"
    elif memory.tier == "work":
        speaker = "user" if memory.origin == "person" else "agent"
        record = f"{memory.body.kind} from the {speaker}, {when}"
    else:
        record = f"from {'an' if memory.origin[0] in 'ai' else 'a'} {memory.origin}, {when}"
    return " · ".join([memory.id, memory.tier, memory.evidence, record])


def content(body: Body) -> str:
    if body.fix:
        failed = f"`{one_line(body.command, 200)}` failed: {body.error}"
        return quoted(failed, *_fix(body.fix))
    says_more = not " ".join(body.conclusion.split()).startswith(body.title.rstrip("…"))
    return quoted(
        *([body.title] if says_more else []),
        body.conclusion,
        *([f"When: {body.conditions}"] if body.conditions else []),
        *([f"On: {body.on}"] if body.on else []),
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


def inline(text: str) -> str:
    """Stored text inside a line of our own."""
    return " ".join(quoted(text).split())


def quoted(*texts: str) -> str:
    text = _HOST_TAG.sub("‹", _OUR_MARK.sub(r"(\1)", plain("\n".join(texts))))
    return "\n".join(f"  {line}".rstrip() for line in text.split("\n"))
