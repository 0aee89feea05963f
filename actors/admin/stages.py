"""When a review is due, and which cases it takes in which order."""

import math
import sqlite3
from typing import NamedTuple, get_args

from ...protocol.cases import Case, CaseKind
from ...protocol.events import Ended
from ...protocol.messages import Wait
from ...storage import journal, packets, tasks
from .consents import Consent

NOTHING_NEW = Wait("no new evidence", math.inf)
_LOOK_AGAIN_S = 15
_FIRST_TO_LAST: tuple[CaseKind, ...] = ("counterexample", "correction", "failure", "finding")


class Due(NamedTuple):
    cases: list[Case]
    wait: Wait = NOTHING_NEW  # If there are none.


def open_cases(db: sqlite3.Connection, consent: Consent) -> list[Case]:
    since = 0 if consent.batch else consent.reviewer.since
    found = packets.unreviewed(db, consent.project, consent.batch, since)
    if not consent.batch:
        # What a person reported belongs to no host. The first reviewer takes it.
        first = next(iter(consent.since))
        found = [c for c in found if (c.conversation.partition(":")[0] or first) == consent.name]
    found = [case for case in found if not _is_cancelled(db, case)]
    order = (*_FIRST_TO_LAST, *get_args(CaseKind))
    return sorted(found, key=lambda case: order.index(case.kind))


def due(db: sqlite3.Connection, consent: Consent, quiet_s: float, now: float) -> Due:
    found = open_cases(db, consent)
    ripe_at = {case.id: _ripe_at(db, case, quiet_s) for case in found}
    stages = [case for case in found if case.kind == "delivery" and ripe_at[case.id] <= now]
    rest = packets.rest_of(db, consent.project, consent.name) & ripe_at.keys()
    if rest or len(stages) >= consent.terms.stages:
        finished = {stage.conversation for stage in stages}
        return Due(
            [
                case
                for case in found
                if case.id in rest
                or ripe_at[case.id] <= now
                or (case.kind != "delivery" and case.conversation in finished)
            ]
        )
    going_on = [ripe_at[c.id] for c in found if c.kind == "delivery" and c not in stages]
    if not (going_on or stages):
        return Due([], Wait("no stage has finished", math.inf) if found else NOTHING_NEW)
    reason = f"{len(stages)} of {consent.terms.stages} stages finished"
    # The end of a conversation or a task adds to no case, so nothing else would tell of it.
    return Due([], Wait(reason, min(*going_on, now + _LOOK_AGAIN_S) if going_on else math.inf))


def _is_cancelled(db: sqlite3.Connection, case: Case) -> bool:
    return bool(case.task and (task := tasks.get(db, case.task)) and task.status == "cancelled")


def _ripe_at(db: sqlite3.Connection, case: Case, quiet_s: float) -> float:
    """From when on nothing more is likely to be added to it."""
    if case.kind in ("counterexample", "finding"):
        return 0
    if case.task and (task := tasks.get(db, case.task)):
        return 0 if task.status == "delivered" else math.inf
    last = journal.last_of(db, case.conversation)
    return last.at + quiet_s if last and not isinstance(last.activity, Ended) else 0
