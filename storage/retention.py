"""Raw events expire, and with them what only lists or copies them."""

import sqlite3
from collections.abc import Sequence

from .journal import LASTING_CALL
from .statements import Statement

_CITED = """
SELECT value FROM sources, json_each(sources.events)
UNION SELECT value FROM proposals, json_each(proposals.body, '$.events')
UNION SELECT value FROM cases JOIN case_entries ON "case" = cases.id,
    json_each(case_entries.body, '$.events') WHERE kind IN ('counterexample', 'finding')
"""
# What came from a transcript is kept as long as if it had happened on the day that it came.
_ABSORBED_LATELY = """
SELECT 1 FROM case_entries, json_each(case_entries.body, '$.events') JOIN events ON seq = value
WHERE "case" = cases.id AND absorbed >= :before
"""
_READ_BY = "coalesce((SELECT position FROM cursors WHERE consumer = '{}'), 0)"
_EXPIRED = {
    "events": "SELECT seq FROM events INDEXED BY events_in_order WHERE at < :before"
    f" AND absorbed < :before AND seq <= {_READ_BY.format('capture')} AND seq NOT IN ({_CITED})",
    "cases": "SELECT rowid FROM cases WHERE at < :before"
    f" AND kind NOT IN ('counterexample', 'finding') AND NOT EXISTS ({_ABSORBED_LATELY})",
    "packets": "SELECT rowid FROM packets WHERE at < :before AND state != 'calling'",
    "findings": f"SELECT seq FROM findings WHERE seq <= {_READ_BY.format('curator')}",
    "judged_calls": "SELECT number FROM judged_calls WHERE at < :before",
    "news": "SELECT number FROM news WHERE at < :before",
}
_REMOVE = {
    # That a task was paused, or its approval voided, is read from these, and must stay so.
    "events": (
        f"INSERT OR IGNORE INTO expired_calls SELECT project, {LASTING_CALL} FROM events"
        " WHERE seq = ?",
        "DELETE FROM packs WHERE event = ?",
        "DELETE FROM failures WHERE event = ?",
        "DELETE FROM events WHERE seq = ? AND bearing IS NULL",
        "UPDATE events SET kind = 'erased', body = json_set(body, '$.activity',"
        " json_object('kind', 'erased')) WHERE seq = ? AND kind != 'erased'",
    ),
    "cases": (
        'DELETE FROM case_entries WHERE "case" = (SELECT id FROM cases WHERE rowid = ?)',
        "DELETE FROM cases WHERE rowid = ?",
    ),
    "packets": ("DELETE FROM packets WHERE rowid = ?",),
    "findings": ("DELETE FROM findings WHERE seq = ?",),
    "judged_calls": ("DELETE FROM judged_calls WHERE number = ?",),
    "news": ("DELETE FROM news WHERE number = ?",),
}


def expired(db: sqlite3.Connection, before: float) -> list[tuple[str, list[int]]]:
    return [
        (table, [key for (key,) in db.execute(select, {"before": before})])
        for table, select in _EXPIRED.items()
    ]


def remove(table: str, keys: Sequence[int]) -> list[Statement]:
    return [Statement(sql, [(key,) for key in keys]) for sql in _REMOVE[table]]
