"""The counts that `hardwon status` shows."""

import sqlite3
from typing import NamedTuple

from . import cursors, tallies
from .memories import IS_ARCHIVED


class Counts(NamedTuple):
    pending: int
    set_aside: int
    events: int
    memories: int
    work_records: int
    archived: int
    cards: int


# `active_memories` weighs each row. Only recoveries and what may expire need that.
_ACTIVE = """
SELECT (SELECT coalesce(sum(memories), 0) FROM active_counts WHERE home = ?1 AND {0})
- count(*) FROM memories INDEXED BY memories_that_expire
WHERE project = ?1 AND expires_at IS NOT NULL AND state = 'active' AND {0}
AND NOT EXISTS (SELECT 1 FROM active_memories WHERE number = memories.number)
"""
_RECOVERIES = "SELECT count(*) FROM active_memories WHERE project = ? AND tier = 'recovery'"
_KEPT = "tier IN ('candidate', 'knowledge', 'skill')"


def count_status(db: sqlite3.Connection, project: int) -> Counts:
    def rows(select: str) -> int:
        return db.execute(select, (project,)).fetchone()[0]

    # Pending comes first: when it is 0, the other counts hold all that was pending.
    pending, set_aside = cursors.count_pending(db, project), cursors.count_set_aside(db)
    kinds = (_KEPT, IS_ARCHIVED, "tier = 'work'")
    kept, archived, work = (rows(_ACTIVE.format(condition)) for condition in kinds)
    events, cards = tallies.count_events(db, project), tallies.count_cards(db, project)
    kept += rows(_RECOVERIES)
    return Counts(pending, set_aside, events, kept, work - archived, archived, cards)
