"""Deleting a project, and merging one into another. No supervisor may be running."""

import sqlite3

from . import search, tallies

# Tables that have no project of their own, each with how it leads to one.
_OF_MEMORIES = {
    **dict.fromkeys(("revisions", "sources", "history"), "memory IN (SELECT number FROM memories"),
    "erasures": "memory IN (SELECT id FROM memories",
    "case_entries": '"case" IN (SELECT id FROM cases',
    "approvals": "task IN (SELECT task FROM task_versions",
    "set_aside": "consumer = 'capture' AND seq IN (SELECT seq FROM events",
}


def _tables_with_a_project(db: sqlite3.Connection) -> list[str]:
    select = (
        "SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c"
        " WHERE t.type = 'table' AND c.name = 'project'"
    )
    return [name for (name,) in db.execute(select)]


def delete_project(db: sqlite3.Connection, project: int) -> None:
    db.execute(tallies.CATCH_UP)
    for _, _, entry in search.stored(db, f"project = {project:d}"):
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
    for _, _, entry in search.stored(db, f"project = {project:d}"):
        db.executemany(*search.unindex(project, [entry]))
        db.executemany(*search.index(into, [entry]))
    db.execute(tallies.CATCH_UP)
    for sql in f"{_MERGE_TWINS};{tallies.MERGE}".split(";"):
        db.execute(sql, {"project": project, "into": into})
    for table in _tables_with_a_project(db):
        db.execute(f"UPDATE OR IGNORE {table} SET project = ? WHERE project = ?", (into, project))
    delete_project(db, project)
