"""The scheduler's jobs. A project has at most one of each kind, so requests coalesce."""

import sqlite3
from collections.abc import Iterable

from msgspec import structs

from ..protocol.messages import Job
from . import cursors
from .statements import Statement

_SOON_S = 5
_CLOCK = "clock"  # A cursor: the time at which a job was last written.
_COLUMNS = ", ".join(Job.__struct_fields__)


def of_all_projects(db: sqlite3.Connection) -> list[Job]:
    """The one that has waited longest first."""
    return [
        Job(*row) for row in db.execute(f"SELECT {_COLUMNS} FROM jobs ORDER BY due_at, project")
    ]


def any_due(db: sqlite3.Connection, now: float) -> bool:
    """Is one running or about to? One that waits after a failure, or for long, is not."""
    select = "SELECT 1 FROM jobs WHERE failures = 0 AND due_at < ? OR leased_until > ? LIMIT 1"
    return bool(db.execute(select, (now + _SOON_S, now)).fetchall())


def clock_was_set_back(db: sqlite3.Connection, now: float) -> bool:
    return now < cursors.read(db, _CLOCK).position


def follow_the_clock(now: float) -> list[Statement]:
    """If it was set back, so are the jobs. Or each would wait that much longer."""
    return [
        Statement(
            "UPDATE jobs SET due_at = due_at - position + ?1,"
            " leased_until = max(leased_until - position + ?1, 0)"
            " FROM cursors WHERE consumer = ?2 AND position > ?1",
            [(now, _CLOCK)],
        ),
        cursors.save(_CLOCK, cursors.Cursor(int(now))),
    ]


def save(job: Job) -> Statement:
    return Statement(
        f"INSERT OR REPLACE INTO jobs ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)",
        [structs.astuple(job)],
    )


def add(jobs: Iterable[Job]) -> Statement:
    insert = f"INSERT OR IGNORE INTO jobs ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
    return Statement(insert, [structs.astuple(job) for job in jobs])


def remove(job: Job) -> Statement:
    return Statement("DELETE FROM jobs WHERE project = ? AND kind = ?", [(job.project, job.kind)])


def newest_evidence(db: sqlite3.Connection) -> list[tuple[int, float | None]]:
    """For each project whose admin is on."""
    return db.execute(
        "SELECT project, (SELECT max(at) FROM cases WHERE project = p.project AND batch = ''"
        " AND revision > settled) FROM policies AS p WHERE is_on"
    ).fetchall()


def projects_with_skill_jobs(db: sqlite3.Connection) -> list[int]:
    """Those for which none is planned."""
    select = (
        "SELECT project FROM skill_jobs WHERE is_open"
        " EXCEPT SELECT project FROM jobs WHERE kind = 'skill'"
    )
    return [project for (project,) in db.execute(select)]


def bring_forward(jobs: Iterable[Job]) -> Statement:
    """Add each, or have the one that is there run no later."""
    return Statement(
        f"INSERT INTO jobs ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET due_at = min(due_at, excluded.due_at) WHERE failures = 0",
        [structs.astuple(job) for job in jobs],
    )


def projects_with_new_memories(db: sqlite3.Connection, after: int) -> list[tuple[int, int]]:
    """Each with the serial number of its newest revision."""
    return db.execute(
        "SELECT project, max(serial) FROM revisions CROSS JOIN memories ON number = memory"
        " WHERE serial > ? GROUP BY 1",
        (after,),
    ).fetchall()
