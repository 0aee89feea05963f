"""What a candidate's citations support. Code decides that, never the one who cites them."""

import sqlite3
from collections.abc import Iterator, Sequence

from ....protocol.cases import CaseFile
from ....protocol.errors import HardwonError
from ....protocol.events import Erased, Event, Prompted, Ran
from ....protocol.memory import Evidence
from ....storage import journal
from ... import turns
from ...shell.located import Located, locate
from ...shell.targets import covers

_MOST_CITED, _MOST_LATER = 50, 2_000


def cited(db: sqlite3.Connection, project: int, seqs: Sequence[int]) -> list[Event]:
    """In the order in which they happened."""
    if len(seqs) > _MOST_CITED:
        raise HardwonError(f"Cite at most {_MOST_CITED} events.")
    conflicted = journal.conflicted_among(db, project, seqs)
    for seq in seqs:
        if seq not in conflicted:
            raise HardwonError(f"This project has no event {seq}. Cite those of the packet.")
        if conflicted[seq]:
            raise HardwonError(f"Event {seq} was reported in two ways, and supports nothing.")
    events = journal.read(db, seqs)
    for event in events:
        if isinstance(event.activity, Erased):
            raise HardwonError(f"Event {event.seq} was erased, and supports nothing.")
    return events


def why_unsupported(
    db: sqlite3.Connection, claim: Evidence, events: Sequence[Event], case: CaseFile
) -> str:
    match claim:
        case "model_reported":
            return ""
        case "reported":
            return "" if any(map(_is_observed, events)) else "it cites only a model's own words"
        case "tool_success":
            return _why_no_success(db, events, case)


def _is_observed(event: Event) -> bool:
    is_a_subagents_task = isinstance(event.activity, Prompted) and event.agent
    is_work = event.activity.kind in ("command", "edit", "prompt")
    return is_work and not is_a_subagents_task


def _why_no_success(db: sqlite3.Connection, events: Sequence[Event], case: CaseFile) -> str:
    """What was left uncited counts too: the rest of the case, and what was done next."""
    success = next((event for event in reversed(events) if event.outcome == "success"), None)
    if not success:
        return "no cited call succeeded; one that merely completed is no success"
    passed = list(_commands(success, "passed"))
    known = [*events, *case.events]
    before = [event for event in known if event.at <= success.at]
    # It must answer the last failure that it cites, and the one that the case is about.
    failures = [event for event in events if event.outcome == "failure"][-1:]
    failures += case.events[:1] if case.case.kind == "failure" else []
    for failure in failures:
        if not _repeats(passed, failure):
            return f"event {success.seq} does not run again what failed in event {failure.seq}"
    faults = {event.fault.key for event in failures if event.fault}
    files = {*turns.files_changed(before)}
    files |= {c.path(path) for c in passed for path in (c.call.script, *c.call.paths) if path}
    later = journal.latest(
        db, success.conversation, ("command", "edit"), _MOST_LATER, (success.at, float("inf"))
    )
    for event in (*known, *later):
        if (event.at, event.seq) <= (success.at, success.seq):
            continue
        is_related = event in events or (event.fault and event.fault.key in faults)
        if event.outcome == "failure" and (is_related or _repeats(passed, event)):
            return f"event {event.seq} failed after the last cited success"
        edited = turns.files_changed([event])
        if edited and (event in events or files.intersection(edited)):
            return f"event {event.seq} edited {edited[0]} after the last cited success"
    return ""


def _commands(event: Event, which: str) -> Iterator[Located]:
    if isinstance(ran := event.activity, Ran):
        commands = locate(event, ran)
        yield from (commands[at] for at in getattr(ran.verdict, which))


def _repeats(passed: Sequence[Located], failure: Event) -> bool:
    suspects = _commands(failure, "suspects")
    return any(covers(later, failed, failure.fault) for failed in suspects for later in passed)
