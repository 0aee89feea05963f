"""Capture follows the journal, and hands what it learns to the curator. It holds no state."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...protocol.events import Ended, Event, Fault, Prompted, Ran, Stopped
from ...protocol.findings import Finding, Learned
from ...protocol.messages import Wake
from ...storage import findings, journal, models, sightings, tasks
from ...storage.database import Database
from ...storage.statements import Statement, gathered
from .. import turns
from ..runtime.consumer import Consumer, wake_decoder
from ..runtime.feed import Feed
from ..runtime.inbox import Inbox
from ..runtime.reference import Reference
from ..shell.located import Located, locate
from . import cases, history
from .lessons import lessons_from
from .stretches import Stretches
from .windows import WINDOW, Windows

_LONGEST_TURN = 500  # Events.


@dataclass
class Capture:
    db: Database
    curator: Reference
    feed: Feed
    _found: bool = True  # At a start too: a crash may have come between a commit and its wake.
    _windows: Windows = field(default_factory=Windows)

    async def run(self, inbox: Inbox) -> None:
        consumer = Consumer(
            inbox, self.db, self.feed, journal.after, self._effects, self._wake_curator
        )
        self._wake_curator()
        await consumer.serve(wake_decoder, consumer.on_wake)

    def _wake_curator(self) -> None:
        if self._found:
            self.curator.tell(Wake())
        self._found = False

    def _effects(self, db: sqlite3.Connection, seqs: Sequence[int]) -> list[Statement]:
        effects: list[Statement] = []
        endings: list[Statement] = []  # Since the last sighting, which they must not pass.
        in_any_order: list[Statement] = []
        stretches = Stretches()
        events = sorted(journal.read(db, seqs), key=lambda event: event.seq)
        for event, work in zip(events, self._windows.of(db, events), strict=True):
            project, lessons = event.place.project, lessons_from(event, work)
            stretches.note(event, work, lessons)
            found = lessons.findings + _history(db, event)
            found += [cases.of_failure([event])] if event.outcome == "failure" else []
            passes, sighting = _tally(event)
            if sighting:
                effects, endings = effects + gathered(endings) + sighting, []
            in_any_order += [models.note(event)] if event.model else []
            endings += [sightings.mark_ended(project, fault) for fault in lessons.ended]
            endings += [
                sightings.mark_ended(project, f, event.conversation) for f in lessons.left_behind
            ]
            in_any_order += [*passes, findings.append(found)]
            self._found |= bool(found)
        return effects + gathered(endings + in_any_order) + stretches.statements(db)


def _history(db: sqlite3.Connection, event: Event) -> list[Finding]:
    activity, conversation, project = event.activity, event.conversation, event.place.project
    if not isinstance(activity, Prompted | Stopped | Ended) or event.agent:
        return []
    before = journal.latest(db, conversation, ("prompt", "stop"), WINDOW, (0, event.at))
    focus = turns.focus(before)
    if isinstance(activity, Prompted):
        drafts = list(history.of_prompt(event, activity, focus))
        said: list[Finding] = [Learned(project=project, draft=draft) for draft in drafts]
        if any(draft.body.kind == "correction" for draft in drafts):
            said.append(cases.of_correction([*before[-1:], event], activity.text))
        return said
    began = max(
        (e.at for e in before if isinstance(e.activity, Stopped) and not e.agent), default=0
    )
    turn = journal.latest(db, conversation, ("command", "edit"), _LONGEST_TURN, (began, event.at))
    found: list[Finding] = [
        Learned(project=project, draft=d) for d in history.of_turn(event, turn, focus)
    ]
    whole = [each for each in (*before, *turn) if each.at > began and each.place == event.place]
    return found + _delivery(db, [*whole, event], focus) if isinstance(activity, Stopped) else found


def _delivery(db: sqlite3.Connection, turn: list[Event], focus: str) -> list[Finding]:
    """A turn delivers if it changed files, or if its task was marked as delivered in it."""
    first, stop = turn[0], turn[-1]
    task = tasks.latest(db, stop.place.checkout, stop.conversation, stop.at)
    if task and not task.is_open:
        earlier = tasks.get(db, task.id, first.at)
        task = None if earlier and not earlier.is_open else task
    if not (turns.files_changed(turn) or (task and task.status == "delivered")):
        return []
    return [cases.of_delivery(turn, task.id if task else "", task.goal if task else focus)]


def _tally(event: Event) -> tuple[list[Statement], list[Statement]]:
    """What passed, and what failed."""
    if not isinstance(ran := event.activity, Ran):
        return [], []
    commands = locate(event, ran)
    passed = (commands[at] for at in ran.verdict.passed if at < len(commands))
    names = [command.name for command in passed if command.call.purpose != "look"]
    passes = [sightings.note_passes(event.place.project, names)]
    if (fault := event.fault) and _wants_a_fix(commands, fault):
        suspects = " && ".join(commands[at].name for at in ran.verdict.suspects)
        return passes, [sightings.note(event, fault, suspects)]
    return passes, []


def _wants_a_fix(commands: list[Located], fault: Fault) -> bool:
    """Would it tell an agent anything to hear that nobody has fixed this?"""
    only_looks = all(command.call.purpose == "look" for command in commands)
    return fault.kind == "missing" or not (only_looks or fault.vague or fault.kind == "refused")
