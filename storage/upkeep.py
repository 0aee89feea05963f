"""Checks of the database, and work on the whole of it. The work needs the supervisor stopped."""

import math
import sqlite3
from collections.abc import Iterator

from ..protocol.language.words import terms_of
from ..protocol.memory import Body, Tier
from . import memories, migrations, search, tallies

_SAMPLED = 20
# Tables that have no project of their own, each with how it leads to one.
_OF_MEMORIES = {
    **dict.fromkeys(("revisions", "sources", "history"), "memory IN (SELECT number FROM memories"),
    "erasures": "memory IN (SELECT id FROM memories",
    "case_entries": '"case" IN (SELECT id FROM cases',
    "approvals": "task IN (SELECT task FROM task_versions",
    "set_aside": "consumer = 'capture' AND seq IN (SELECT seq FROM events",
}


def damage(db: sqlite3.Connection) -> str:
    try:
        (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        return str(error)
    return "" if verdict == "ok" else verdict


def is_ours(db: sqlite3.Connection) -> bool:
    """Raises HardwonError if a newer Hardwon wrote it."""
    has_tables = db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'memories'").fetchall()
    return bool(has_tables and migrations.version_of(db))


def index_is_sound(db: sqlite3.Connection) -> bool:
    """Each memory has its entry, and the newest are found by their words."""
    try:
        (is_whole,) = db.execute(
            "SELECT (SELECT count(*) FROM search_docsize) = (SELECT count(*) FROM memories"
            " WHERE id NOT IN (SELECT memory FROM erasures WHERE report IS NOT NULL)"
            " AND (state != 'forgotten' OR id IN (SELECT memory FROM erasures)))"
        ).fetchone()
        newest = _entries(db, f"1 ORDER BY number DESC LIMIT {_SAMPLED}")
        return is_whole and all(
            search.holds(db, number, search.shelf_of(tier, body), project, term)
            for number, project, (_, tier, body) in newest
            for term in terms_of(body.title)[:1]
        )
    except sqlite3.DatabaseError:
        return False


def rebuild_index(db: sqlite3.Connection) -> None:
    db.execute("INSERT INTO search (search) VALUES ('delete-all')")
    for _, project, entry in _entries(db, "1"):
        db.executemany(*search.index(project, [entry]))
    db.execute("INSERT INTO search (search) VALUES ('optimize')")


def _entries(
    db: sqlite3.Connection, condition: str
) -> Iterator[tuple[int, int, tuple[str, Tier, Body]]]:
    select = (
        f"SELECT number, project, id, tier FROM memories WHERE state != 'forgotten' AND {condition}"
    )
    for number, project, id_, tier in db.execute(select).fetchall():
        yield number, project, (id_, tier, memories.bodies(db, id_)[-1])


def _tables_with_a_project(db: sqlite3.Connection) -> list[str]:
    select = (
        "SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c"
        " WHERE t.type = 'table' AND c.name = 'project'"
    )
    return [name for (name,) in db.execute(select)]


def delete_project(db: sqlite3.Connection, project: int) -> None:
    db.execute(tallies.CATCH_UP)
    for _, _, entry in _entries(db, f"project = {project:d}"):
        db.executemany(*search.unindex(project, [entry]))
    for table, condition in _OF_MEMORIES.items():
        db.execute(f"DELETE FROM {table} WHERE {condition} WHERE project = ?)", (project,))
    for table in _tables_with_a_project(db):
        db.execute(f"DELETE FROM {table} WHERE project = ?", (project,))
    db.execute("DELETE FROM projects WHERE id = ?", (project,))
    db.execute(tallies.CATCH_UP)  # Back, as the numbers of the last rows will be given again.


# One that the team has goes on as a twin, since the hub knows it by its id.
_MERGE_TWINS = """
UPDATE memories AS new SET fingerprint = id WHERE project = :project AND state = 'active'
    AND number IN (SELECT memory FROM copies WHERE target = 'team') AND EXISTS (
        SELECT 1 FROM memories
        WHERE project = :into AND fingerprint = new.fingerprint AND state = 'active'
    );
CREATE TEMP TABLE twins AS SELECT old.number AS old, new.number AS new, new.state
    FROM memories AS old JOIN memories AS new USING (fingerprint)
    WHERE old.project = :into AND new.project = :project;
UPDATE OR IGNORE sources SET memory = twins.old FROM twins WHERE memory = twins.new;
UPDATE memories SET state = iif(twins.state = 'forgotten', 'revoked', twins.state) FROM twins
    WHERE number = twins.old AND memories.state = 'active' AND twins.state != 'active';
UPDATE memories SET fingerprint = id, state = iif(state = 'active', 'superseded', state)
    WHERE number IN (SELECT new FROM twins);
UPDATE events SET body = json_set(body, '$.place.project', :into) WHERE project = :project;
UPDATE findings SET body = json_set(body, '$.project', :into) WHERE project = :project;
UPDATE skill_jobs SET body = json_set(body, '$.project', :into) WHERE project = :project;
CREATE TEMP TABLE rivals AS SELECT target FROM targets WHERE project IN (:project, :into)
    GROUP BY target HAVING count(DISTINCT json_extract(body, '$.identity')) > 1;
DELETE FROM copies WHERE project = :project AND target IN rivals;
DELETE FROM outbox WHERE project = :project AND target IN rivals;
DELETE FROM switches WHERE project = :into AND value = 'off';
DELETE FROM vectors WHERE project IN (:project, :into)
"""


def merge_project(db: sqlite3.Connection, project: int, into: int) -> None:
    """What both have learned becomes one memory, and what either has withdrawn stays so."""
    for _, _, entry in _entries(db, f"project = {project:d}"):
        db.executemany(*search.unindex(project, [entry]))
        db.executemany(*search.index(into, [entry]))
    db.execute(tallies.CATCH_UP)
    for sql in f"{_MERGE_TWINS};{tallies.MERGE}".split(";"):
        db.execute(sql, {"project": project, "into": into})
    for table in _tables_with_a_project(db):
        db.execute(f"UPDATE OR IGNORE {table} SET project = ? WHERE project = ?", (into, project))
    delete_project(db, project)


def last_event_at(db: sqlite3.Connection, host: str) -> float | None:
    """Of those that hooks reported."""
    select = (
        "SELECT max(at) FROM events WHERE conversation BETWEEN ?1 || ':' AND ?1 || ';'"
        " AND NOT absorbed"
    )
    return db.execute(select, (host,)).fetchone()[0]


def folder_of_memory(db: sqlite3.Connection, id_: str) -> str | None:
    """One in which it can be governed."""
    select = (
        "SELECT coalesce((SELECT root FROM roots WHERE project = m.project), '/')"
        " FROM memories AS m WHERE id = ?"
    )
    return next((root for (root,) in db.execute(select, (id_,))), None)


def began_at(db: sqlite3.Connection, project: int) -> float:
    return (
        db.execute(
            "SELECT min(at) FROM (SELECT at FROM events WHERE project = ?1 UNION ALL SELECT at FROM"
            " history JOIN memories ON memories.number = memory WHERE project = ?1)",
            (project,),
        ).fetchone()[0]
        or math.inf
    )
