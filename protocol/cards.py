"""A memory in words, for an agent and for a person alike.

Hardwon's own words start at the margin and stored text never does, so that it cannot pass for them.
"""

import re

from msgspec.structs import replace

from .events import Edit, Edited, Event, Prompted, Ran, Stopped
from .identity import has_own_title
from .memory import ARCHIVE_KINDS, Body, Fix, Memory
from .tasks import Task
from .text import ago, count, date, one_line, plain

FRAME = "[hardwon] Reference from earlier work in this project; check that it applies."

_OUR_MARK = re.compile(r"(?i)\[(\s*hardwon\s*)\]")
# Hosts wrap a card in tags of their own, which stored text must not close or open.
_HOST_TAG = re.compile(
    r"(?i)<(?=/?\s*(?:system|developer|user|assistant|human|hook|tool|function)[\w-]*\s*>|\|)"
)


def card(memory: Memory, now: float) -> str:
    return "\n".join([headline(memory, now), content(memory.body), *warnings(memory)])


def warnings(memory: Memory) -> list[str]:
    lines = [f"Stale: {_listed(memory.stale)}."] if memory.stale else []
    return lines + ([f"Could not be checked: {_listed(memory.unknown)}."] if memory.unknown else [])


def _listed(items: tuple[str, ...]) -> str:
    return inline(one_line("; ".join(items), 160))


def stale_pointer(memory: Memory) -> str:
    title = inline(one_line(memory.body.title, 60))
    return f"{memory.id} · stale ({_listed(memory.stale)}) · “{title}” · check before you use it"


def hint(memory: Memory) -> str:
    return (
        f"{memory.id} · unpublished: no person has confirmed it · "
        f"“{inline(one_line(memory.body.title, 200))}” · see candidate_reference_read"
    )


def notice(memory: Memory, news: str, reason: str) -> str:
    """It never repeats the memory's own text."""
    match news:
        case "revised":
            said = f"was revised. Drop what you were shown, and read revision {memory.revision}."
        case "stale":
            said = f"may no longer hold: {_listed(memory.stale)}."
        case "disputed":
            said = "is disputed. Do not rely on it until a person has settled that."
        case "expired":
            said = "has expired. Do not rely on it."
        case _:
            said = f"was {news}. Do not rely on it."
    return f"Notice: {memory.id} {said}" + (f"\n{quoted(one_line(reason, 160))}" if reason else "")


def task_card(task: Task) -> str:
    scope = {
        "Paths": ", ".join(task.paths),
        "Tools": ", ".join(task.tools),
        "Actions": ", ".join(task.actions),
        "Budget": count(task.budget, "tool call") if task.budget else "",
        "Stop when": "; ".join(task.stop),
    }
    head = (
        f"Task {task.id} · {task.status} · {task.mode} · revision {task.revision}, "
        f"version {task.version} · set by {_one(task.by)}"
    )
    lines = (f"{name}: {value}" for name, value in scope.items() if value)
    return f"{head}\n{quoted(task.goal, *lines)}"


def _one(author: str) -> str:
    return f"{'an' if author[0] in 'ai' else 'a'} {author}"


def pointer(memory: Memory, now: float) -> str:
    how = f"Too long to show. Read it with `hardwon show {memory.id}`."
    if memory.body.kind == "skill":
        how = f"{one_line(memory.body.conditions, 300)}\nRead its steps with knowledge_read."
    return f"{headline(memory, now)}\n{quoted(memory.body.title, how)}"


def earlier_work(memory: Memory, name: str) -> str:
    day = date(memory.last_at).partition(" ")[0]
    return f"{memory.id} · work · {day} · earlier work names `{inline(name)}`; see work_memory_read"


def no_fix_card(fault_line: str, conversations: int) -> str:
    return f"Seen in {count(conversations, 'conversation')}, no fix seen:\n{quoted(fault_line)}"


def headline(memory: Memory, now: float) -> str:
    when = ago(now - memory.last_at)
    if memory.origin == "teammate":
        record = _from_a_teammate(memory, when)
    elif memory.body.fix:
        times = f"{memory.worked} of {count(memory.tried, 'time')}"
        record = f"worked {times}, last {when} in {memory.last_host}"
    elif memory.tier == "skill":
        record = f"version {memory.revision}, accepted by a person {when}"
    elif memory.body.kind == "skill":
        what = "draft of a skill for one task" if memory.body.owner else "proposed skill"
        record = f"{what}, not promoted, {when}"
    elif memory.body.kind in ARCHIVE_KINDS:
        record = f"{memory.body.kind}, read {when}"
    elif memory.tier == "work":
        speaker = "user" if memory.origin == "person" else "agent"
        record = f"{memory.body.kind} from the {speaker}, {when}"
    else:
        record = f"from {_one(memory.origin)}, {when}"
    editor = memory.origin != "teammate" and memory.teammate
    is_proven = memory.evidence == "tool_success"
    marks = {
        f"revision {memory.revision}": memory.revision > 1 and memory.tier != "skill",
        f"edited by teammate {editor and editor.name}": editor,
        "stable": memory.stable,
        "unverified": memory.unverified and not is_proven,
        "the pass was seen, and the words are a model's": memory.unverified and is_proven,
        "for all projects": memory.scope == "everywhere",
    }
    return " · ".join([memory.id, memory.tier, memory.evidence, record, *filter(marks.get, marks)])


def _from_a_teammate(memory: Memory, when: str) -> str:
    """Their word is one of its sources, and the times that it was tried here are the others."""
    mate, here = memory.teammate, memory.tried - 1
    said = f"from teammate {mate.name}" if mate else "from a teammate"
    if memory.body.fix and mate:
        said += f", for whom it worked {mate.worked} of {count(mate.tried, 'time')}"
    if memory.body.fix and here:
        return f"{said}; here {memory.worked - 1} of {here}, last {when}"
    return f"{said}, {when}"


def title_of(body: Body) -> str:
    """As a list of results has it."""
    if body.location.startswith(body.title):
        return body.location
    return f"{body.title} ({body.location})" if body.location else body.title


def content(body: Body) -> str:
    if body.kind == "skill":
        return quoted(f"{body.title}: {body.conditions}", body.conclusion)
    if body.fix:
        lines = [f"`{one_line(body.command, 200)}` failed: {body.error}", *_fix(body.fix)]
    else:
        lines = [body.title] if has_own_title(body) else []
    labelled = {
        "": body.conclusion,
        "When: ": body.conditions,
        "Limits: ": body.limits,
        "Tool: ": f"{body.tool} {body.version}".strip(),
        "Error code: ": body.error_code,
        "Environment: ": body.environment,
        "On: ": body.on,
        "Files: ": "" if body.location else ", ".join(body.files),
        "From: ": body.location,
    }
    return quoted(*lines, *(label + text for label, text in labelled.items() if text))


def fix_in_words(body: Body) -> str:
    """As a note would put it."""
    return "\n".join([*_fix(body.fix or Fix()), body.conclusion]).strip()


def _fix(fix: Fix) -> list[str]:
    steps = [f"`{step}`" if isinstance(step, str) else diff(step) for step in fix.steps]
    if len(steps) > 1:
        steps = ["That error was gone after:", *(f"  {n}. {s}" for n, s in enumerate(steps, 1))]
    elif steps:
        steps = [f"That error was gone after: {steps[0]}"]
    return [*steps, f"It passed as: `{fix.passed_as}`"] if fix.passed_as else steps


def diff(edit: Edit) -> str:
    lines = [f"- {line}" for line in edit.removed if line not in edit.added]
    lines += [f"+ {line}" for line in edit.added if line not in edit.removed]
    return "\n    ".join([f"{'writing' if edit.created else 'an edit to'} {edit.path}", *lines])


def event_text(event: Event) -> str:
    """All that it holds."""
    match activity := event.activity:
        case Ran():
            return f"$ {activity.command}\n{activity.output}".rstrip()
        case Edited():
            top = f"{event.place.checkout}/"
            edits = (replace(edit, path=edit.path.removeprefix(top)) for edit in activity.edits)
            return "\n".join(map(diff, edits))
        case Prompted():
            return activity.text
        case Stopped():
            return activity.answer
        case _:
            return ""


def inline(text: str) -> str:
    """Stored text inside a line of our own."""
    return " ".join(quoted(text).split())


def quoted(*texts: str) -> str:
    text = _HOST_TAG.sub("‹", _OUR_MARK.sub(r"(\1)", plain("\n".join(texts))))
    return "\n".join(f"  {line}".rstrip() for line in text.split("\n"))
