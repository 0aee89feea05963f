"""The memory of some projects as a database of its own, which an evaluation's runs begin with."""

import sqlite3
from collections.abc import Collection
from typing import NamedTuple

from msgspec import json

from ..protocol.admin import Call
from ..protocol.memory import EVERYWHERE
from . import skill_files, tallies, whole_projects

# All others are emptied, so that no later table can have a run spend, send or enforce anything.
_KEPT = {
    *("projects", "memories", "revisions", "sources", "history", "bans", "erasures", "triggers"),
    *("sections", "passes", "sightings", "cursors", "tallied", "events", "skill_files"),
    *("active_counts", "never_passed"),
    "copies",  # For the names of teammates. With no target, nothing is sent.
}
_TABLES = """
SELECT name FROM sqlite_schema
WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name != 'search' AND name NOT GLOB 'search_*'
"""
_NOWHERE = "/frozen"  # Stands for the checkout, so that no skill is written to the real one.


class Use(NamedTuple):
    """Of memory, in one run."""

    events: int
    cards: int
    late: int  # Packs that missed their hook.
    hook_ms: list[int]


def reduce(db: sqlite3.Connection, projects: Collection[int], checkout: str) -> None:
    """Of a copy, keep what retrieval reads for these projects, and the personal lessons."""
    db.execute("BEGIN IMMEDIATE")
    for (other,) in db.execute("SELECT id FROM projects").fetchall():
        if other not in (*projects, EVERYWHERE):
            whole_projects.delete_project(db, other)
    db.execute("DELETE FROM events WHERE NOT conflicted")  # Those void what rests on them.
    db.execute("DELETE FROM skill_files WHERE checkout != ?", (checkout,))
    db.executemany(*skill_files.follow_moves([checkout], _NOWHERE))
    db.execute("UPDATE skill_files SET version = 0, trouble = '', retry_at = NULL")
    db.execute(tallies.CATCH_UP)
    for (table,) in db.execute(_TABLES).fetchall():
        if table not in _KEPT:
            db.execute(f'DELETE FROM "{table}"')
    db.execute("INSERT INTO search (search) VALUES ('optimize')")  # Or it keeps deleted terms.
    db.execute("COMMIT")
    db.execute("PRAGMA journal_mode = DELETE")
    db.execute("VACUUM")


def settle_in(db: sqlite3.Connection, project: int, checkout: str) -> None:
    db.execute("INSERT INTO roots VALUES (?, ?)", (checkout, project))
    db.executemany(*skill_files.follow_moves([_NOWHERE], checkout))


def count_memories(db: sqlite3.Connection) -> int:
    return db.execute("SELECT count(*) FROM active_memories WHERE tier != 'work'").fetchone()[0]


def admin_tokens(db: sqlite3.Connection, project: int) -> int | None:
    """None if a model may have run whose usage was not reported."""
    rows = db.execute("SELECT body FROM calls WHERE project = ?", (project,))
    paid = [call for (body,) in rows if (call := json.decode(body, type=Call)).charged]
    return sum(call.charged for call in paid) if all(call.usage for call in paid) else None


def use_of(db: sqlite3.Connection) -> Use:
    """A snapshot has none of these rows."""
    events, cards, late = db.execute(
        "SELECT (SELECT count(*) FROM events WHERE NOT conflicted),"
        " (SELECT count(*) FROM showings WHERE memory IS NOT NULL),"
        " (SELECT count(*) FROM events LEFT JOIN packs ON event = seq"
        "  WHERE fate = 'late' OR was_spooled)"
    ).fetchone()
    timings = db.execute("SELECT ms, hooks FROM timings ORDER BY ms")
    return Use(events, cards, late, [ms for ms, hooks in timings for _ in range(hooks)])
