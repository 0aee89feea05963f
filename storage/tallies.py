"""Figures by day and by conversation. The trigger `tally` counts them; they outlive the events."""

import sqlite3
import time
from collections.abc import Mapping
from typing import NamedTuple

from .journal import NEWEST
from .statements import Statement

_NEWEST = f"""(
    {NEWEST}, coalesce((SELECT max(number) FROM showings), 0),
    coalesce((SELECT max(number) FROM memories), 0)
)"""
CATCH_UP = f"""
UPDATE tallied SET (event, showing, memory) = {_NEWEST} WHERE (event, showing, memory) != {_NEWEST}
"""
# Adds the rows that two projects both have. The others move like those of any table.
MERGE = """
UPDATE conversations AS a SET events = a.events + b.events, last_at = max(a.last_at, b.last_at)
FROM conversations AS b
WHERE a.project = :into AND b.project = :project AND a.conversation = b.conversation;
UPDATE days AS a SET events = a.events + b.events, first_seq = min(a.first_seq, b.first_seq),
    last_at = max(a.last_at, b.last_at), learned = a.learned + b.learned, cards = a.cards + b.cards,
    reused = a.reused + b.reused, characters = a.characters + b.characters
FROM days AS b
WHERE a.project = :into AND b.project = :project AND (a.day, a.host) = (b.day, b.host);
UPDATE timings AS a SET hooks = a.hooks + b.hooks FROM timings AS b
WHERE a.project = :into AND b.project = :project AND (a.day, a.ms) = (b.day, b.ms);
UPDATE stretches AS a SET stretches = a.stretches + b.stretches FROM stretches AS b
WHERE a.project = :into AND b.project = :project
AND (a.card, a.calls, a.day) = (b.card, b.calls, b.day)
"""


class Timing(NamedTuple):
    project: int
    day: str
    ms: int


def day_of(at: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(at))


def save(timings: Mapping[Timing, int]) -> list[Statement]:
    add = "INSERT INTO timings VALUES (?, ?, ?, ?4) ON CONFLICT DO UPDATE SET hooks = hooks + ?4"
    return [
        Statement(add, [(*timing, hooks) for timing, hooks in timings.items()]),
        Statement(CATCH_UP, [()]),
    ]


def count_events(db: sqlite3.Connection, project: int) -> int:
    return db.execute(
        "SELECT (SELECT coalesce(sum(events), 0) FROM conversations WHERE project = ?1) + count(*)"
        " FROM events WHERE project = ?1 AND seq > (SELECT event FROM tallied)",
        (project,),
    ).fetchone()[0]


def count_cards(db: sqlite3.Connection, project: int, since: float = 0) -> int:
    """`since` is the start of a day."""
    return db.execute(
        "SELECT (SELECT coalesce(sum(cards), 0) FROM days WHERE project = ?1 AND day >= ?2)"
        " + count(*) FROM showings WHERE +project = ?1 AND number > (SELECT showing FROM tallied)"
        " AND form != 'read' AND at >= ?3",
        (project, day_of(since) if since else "", since),
    ).fetchone()[0]


def first_seq_since(db: sqlite3.Connection, since: float) -> int:
    """No event that a hook reported at that time or later has a lower one."""
    select = (
        "SELECT coalesce(min(first_seq), (SELECT event + 1 FROM tallied)) FROM days"
        " WHERE last_at >= ?"
    )
    return db.execute(select, (since,)).fetchone()[0]
