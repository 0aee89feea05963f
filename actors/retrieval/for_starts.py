"""The little that is said when a conversation starts, and after a compaction."""

import sqlite3
from collections.abc import Iterator
from itertools import islice

from ...protocol import cards
from ...protocol.events import Event, Prompted
from ...protocol.messages import Handoff
from ...protocol.packs import Offer
from ...protocol.text import ago, one_line
from ...storage import journal, memories, sightings, tasks
from .. import triggers, turns
from .pack import WORK_BUDGET
from .withdrawn import is_withdrawn

_RECENT_S = 3 * 86_400
_MOST_EVENTS, _LAST_EVENTS = 300, 25  # Of a conversation's work: in all, and how it ended.
_MOST_REPLACEMENTS = 2
_CONSTRAINTS = "The user said, earlier in this conversation:"


def handoff(db: sqlite3.Connection, conversation: str, most: int = _MOST_EVENTS) -> Handoff:
    requests = turns.requests(journal.latest(db, conversation, ("prompt",), most))
    work = journal.latest(db, conversation, ("command", "edit"), most)
    failing = [(command, run) for command, run, passed in turns.last_results(work) if not passed]
    last = journal.last_of(db, conversation)
    return Handoff(
        task=last and tasks.latest(db, last.place.checkout, conversation),
        goal=requests[0] if requests else "",
        focus=requests[-1] if requests else "",
        constraints=_constraints(db, last.place.project, requests) if last else [],
        files=turns.files_changed(work),
        failing={command.text: run.fault.line if run.fault else "" for command, run in failing},
    )


def _constraints(db: sqlite3.Connection, project: int, requests: list[str]) -> list[str]:
    """One that was also an order may have been withdrawn."""
    return [c for c in turns.standing_constraints(requests) if not is_withdrawn(db, project, c)]


def for_start(db: sqlite3.Connection, event: Event) -> list[Offer]:
    replacements = islice(_replacements(db, event.place.project), _MOST_REPLACEMENTS)
    return [*_unfinished(db, event), *replacements]


def _unfinished(db: sqlite3.Connection, event: Event) -> list[Offer]:
    last = journal.last_work_in(db, event.place, event.at - _RECENT_S)
    if not last or last.conversation == event.conversation or last.at > event.at:
        return []
    left = handoff(db, last.conversation, _LAST_EVENTS)
    ends = [
        e.activity.kind for e in journal.latest(db, last.conversation, ("edit", "stop", "end"), 2)
    ]
    if not left.focus or not (left.failing or ends == ["edit", "end"]):
        return []
    state = (
        f"`{one_line([*left.failing][-1], 80)}` still failed" if left.failing else "it was cut off"
    )
    said = cards.inline(f"“{one_line(left.focus, 120)}”; {state}.")
    text = f"Unfinished here, {ago(event.at - last.at)} in {last.host}: {said}"
    return [
        Offer(key="unfinished", text=text, why="is the last work in this checkout", is_work=True)
    ]


def _replacements(db: sqlite3.Connection, project: int) -> Iterator[Offer]:
    for fault, command, met in sightings.never_passing(db, project):
        best = max(memories.for_fault(db, project, fault), key=lambda m: m.worked, default=None)
        fix = best and best.body.fix
        if best and fix and fix.replacement not in ("", command) and not fix.steps:
            line = f"`{command}` failed here {met} of {met} times; `{fix.replacement}` passed"
            yield Offer(
                key=f"always {command}",
                memory=best,
                text=f"{best.id} · {cards.inline(line)}",
                form="mention",
                why="always fails here",
            )


def for_task(db: sqlite3.Connection, event: Event) -> list[Offer]:
    """An agent is told its task, unless it has only just declared that itself."""
    task = tasks.get(db, event.task, revision=event.task_revision) if event.task else None
    if (
        not task
        or task.status != "active"
        or (task.by != "person" and isinstance(event.activity, Prompted))
    ):
        return []
    return [Offer(key=f"{task.id} {task.revision}", text=cards.task_card(task), why="is the task")]


def for_drafts(db: sqlite3.Connection, event: Event) -> list[Offer]:
    owners = triggers.of_owners(event.task, event.conversation)
    drafts = (memory for _, memory in memories.triggered(db, event.place.project, owners))
    return [Offer(memory=m, why="is this task's draft") for m in drafts if m.state == "active"]


def for_compaction(db: sqlite3.Connection, project: int, requests: list[str]) -> list[Offer]:
    """Hosts keep the goal and the files in their summaries. They drop the older rules."""
    kept: list[str] = []
    for constraint in reversed(_constraints(db, project, requests)):
        if len(f"{_CONSTRAINTS}\n{cards.quoted(constraint, *kept)}") <= WORK_BUDGET:
            kept.insert(0, constraint)
    text = f"{_CONSTRAINTS}\n{cards.quoted(*kept)}"
    return (
        [Offer(key="constraints", text=text, why="binds this conversation", is_work=True)]
        if kept
        else []
    )
