"""What an event teaches, given the work that led up to it. This is a pure function."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...protocol.events import Event, Fault
from ...protocol.findings import Finding, Learned, Missed
from ...protocol.memory import Body, Draft, Source
from ...protocol.text import digest, one_line
from ..actions import Action, Deed, actions_of
from . import cases
from .episodes import Episode, episodes_ending_at, faults_left_behind
from .fixes import Repair, repair_of


@dataclass
class Lessons:
    findings: list[Finding] = field(default_factory=list[Finding])
    ended: list[Fault] = field(default_factory=list[Fault])  # With a fix or without.
    left_behind: list[Fault] = field(default_factory=list[Fault])  # Not shown to have ended.
    # Each fault whose command passed, with the event in which it did.
    passes: list[tuple[Fault, Event]] = field(default_factory=list[tuple[Fault, Event]])


def lessons_from(event: Event, work: Sequence[Deed]) -> Lessons:
    # An event that came late, through the spool, changes what those after it teach.
    since = next((at for at, deed in enumerate(work) if deed.event.seq == event.seq), len(work))
    return lessons_of(work, since)


def lessons_of(work: Sequence[Deed], since: int) -> Lessons:
    """What is learned from `work[since:]`. The events are in the order in which they ran."""
    actions, lessons = actions_of(work), Lessons()
    new = {deed.event.seq for deed in work[since:]}
    first = len(actions)
    while first and actions[first - 1].event.seq in new:
        first -= 1
    for end in range(first, len(actions)):
        for episode in episodes_ending_at(actions, end):
            repair = None if episode.ending == "abandoned" else repair_of(actions, episode)
            finding = repair and _finding(actions, episode, repair)
            if finding:
                lessons.findings.append(finding)
            if episode.passed is not None or isinstance(finding, Learned):
                lessons.ended.append(episode.fault)
            if episode.passed is not None:
                lessons.passes.append((episode.fault, actions[episode.passed].event))
            if episode.ending == "passed" or finding:
                during = actions[episode.failures[0] : end + 1]
                lessons.findings.append(cases.of_failure([action.event for action in during]))
        lessons.left_behind += faults_left_behind(actions, end)
    return lessons


def _finding(actions: Sequence[Action], episode: Episode, repair: Repair) -> Finding | None:
    failed, end = episode.last_failure(actions), episode.last_run(actions)
    project = failed.event.place.project
    # The risky way to type a fix is a fix of its own, so that no approval passes between them.
    fingerprint = digest(episode.fault.key, repair.hold or "", *repair.identity)
    source = _source(actions, episode, repair)
    if episode.ending == "failed alike":
        return Missed(project=project, fingerprint=fingerprint, source=source)
    if episode.ending == "gave way" and not _got_further(episode.fault, end.event.fault, repair):
        return None
    body = Body(
        kind="fix",
        title=one_line(episode.fault.line, 100),
        command=" && ".join(suspect.text for suspect in (failed.command, *failed.or_else)),
        error=episode.fault.line,
        fix=repair.fix,
    )
    draft = Draft(
        fingerprint=fingerprint,
        tier="recovery",
        origin="agent",
        body=body,
        fault=episode.fault.key,
        hold=repair.hold,
        source=source,
    )
    return Learned(project=project, draft=draft)


def _got_further(fault: Fault, following: Fault | None, repair: Repair) -> bool:
    """The same command, on the same source, now gets as far as a bug in that source.

    That needs no pass to count: the bug may take longer to mend than any window reaches.
    """
    same = not repair.fix.passed_as and repair.hold != "source edits"
    return (
        same
        and fault.kind in ("missing", "setup")
        and following is not None
        and following.kind == "code"
    )


def _source(actions: Sequence[Action], episode: Episode, repair: Repair) -> Source:
    end = actions[episode.end]
    last = end if episode.passed is None else actions[episode.passed]
    cited = [actions[episode.failures[-1]], *repair.steps, end, last]
    # One install that cures two commands has worked once.
    occasion = repair.steps[-1] if repair.steps else end
    return Source(
        label=f"event {occasion.event.seq}",
        evidence="reported" if episode.passed is None else "tool_success",
        at=last.event.at,
        worked=episode.ending != "failed alike",
        host=last.event.host,
        conversation=last.event.conversation,
        events=tuple(dict.fromkeys(action.event.seq for action in cited)),
    )
