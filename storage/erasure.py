"""Erasing what was forgotten, from every table and from the file itself.

This alone crosses the owners of the tables. It runs while no actor does, as the supervisor leaves:
so nothing can be derived again from a text on its way out, and it may take as long as it needs.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Protocol

from msgspec import json

from ..protocol.governance import Erasure
from ..protocol.memory import EVERYWHERE, Body
from . import memories, search, skills
from .loading import FORGOTTEN
from .statements import Statement


class Traces(Protocol):
    def are_in(self, text: str) -> bool: ...

    def marks(self) -> list[str]: ...


TracesOf = Callable[[list[Body]], Traces]

_HERE = f":project IN (project, {EVERYWHERE})"
_NUMBER = "(SELECT number FROM memories WHERE id = :id)"
_ERASED = "(SELECT seq FROM events WHERE kind = 'erased')"
# A title may be cut too short to be known again, and one that is no memory's may be of any text.
_NAMES_THE_GONE = """EXISTS (
    SELECT 1 FROM json_tree(body) WHERE key = 'memory'
    AND (atom IS NULL OR atom IN (SELECT value FROM json_each(:gone)))
)"""

_ERASE_EVENTS = f"""
UPDATE events SET kind = 'erased', digest = '',
    body = json_set(body, '$.activity', json_object('kind', 'erased'))
WHERE {_HERE} AND kind != 'erased' AND (holds(json_extract(body, '$.activity')) OR seq IN (
    SELECT value FROM sources, json_each(sources.events) WHERE memory = {_NUMBER}
))
"""
_HOLDERS = f"""
SELECT DISTINCT id, tier = 'work' AND kind != 'order'
FROM memories JOIN revisions ON memory = number
WHERE ({_HERE} OR project = {EVERYWHERE}) AND state != 'forgotten'
AND holds(body) ORDER BY number
"""
_ERASE_COPIES = f"""
DELETE FROM findings WHERE {_HERE}
    AND (holds(body) OR seq <= (SELECT position FROM cursors WHERE consumer = 'curator'));
DELETE FROM sightings WHERE {_HERE} AND (event IN {_ERASED} OR holds(command || ' ' || line));
DELETE FROM passes WHERE {_HERE} AND (holds(command) OR instr(:steps, command));
DELETE FROM last_packs WHERE {_HERE};
UPDATE packs SET body = NULL WHERE {_HERE} AND body IS NOT NULL
    AND (event IN {_ERASED} OR {_NAMES_THE_GONE} OR holds(body));
DELETE FROM news WHERE ({_HERE} OR project IS NULL) AND ({_NAMES_THE_GONE} OR holds(body));
DELETE FROM proposals WHERE {_HERE} AND holds(body);
DELETE FROM batch_items WHERE {_HERE} AND holds(key);
DELETE FROM absorbed WHERE {_HERE} AND holds(key);
UPDATE batches SET left_out = '[]' WHERE {_HERE} AND holds(left_out);
UPDATE showings SET key = '' WHERE {_HERE} AND holds(key);
UPDATE history SET reason = '' WHERE reason != '' AND holds(reason);
UPDATE case_entries SET body = json_remove(body, '$.text') WHERE holds(body);
UPDATE cases SET title = :blank WHERE {_HERE} AND (holds(title) OR id IN (
    SELECT "case" FROM case_entries, json_each(body, '$.events') AS cited WHERE value IN {_ERASED}
));
UPDATE packets SET reply = iif(holds(reply), '', reply),
rulings = iif(holds(rulings), '[]', rulings),
body = json_set(body, '$.contents.knowledge', json((
    SELECT json_group_array(json(value)) FROM json_each(body, '$.contents.knowledge')
    WHERE NOT holds(value) AND json_extract(value, '$.id') != :id
)), '$.contents.evidence', json((
    SELECT json_group_array(json(iif(
        holds(value) OR json_extract(body, '$.origins[' || key || '].event') IN {_ERASED}
        OR json_extract(body, '$.origins[' || key || '].document') = :id,
        json_set(value, '$.text', :blank), value
    ))) FROM json_each(body, '$.contents.evidence')
))) WHERE {_HERE};
DELETE FROM runs WHERE {_HERE} AND (candidate = :id OR holds(body));
DELETE FROM skill_jobs WHERE {_HERE} AND (candidate = :id OR holds(body));
DELETE FROM test_cases WHERE {_HERE} AND (skill = :skill OR holds(body));
UPDATE judged_calls SET denial = :blank WHERE {_HERE} AND holds(denial);
UPDATE task_versions SET body = json_set(body, '$.goal', :blank, '$.stop', json_array())
    WHERE {_HERE} AND holds(body)
"""
_ERASE_MEMORY = f"""
UPDATE memories SET state = 'forgotten', hold = NULL WHERE id = :id;
UPDATE revisions SET body = json_object('title', :blank) WHERE memory = {_NUMBER};
DELETE FROM triggers WHERE memory = {_NUMBER};
DELETE FROM vectors WHERE memory = {_NUMBER};
DELETE FROM proposals WHERE memory = :id;
UPDATE showings SET key = '' WHERE memory = :id;
UPDATE history SET reason = '' WHERE memory = {_NUMBER} AND action != 'forgotten';
UPDATE case_entries SET body = json_remove(body, '$.text')
    WHERE "case" IN (SELECT id FROM cases WHERE memory = :id);
UPDATE cases SET title = :blank WHERE memory = :id
"""


def order(id_: str) -> Statement:
    return Statement("INSERT OR IGNORE INTO erasures (memory) VALUES (?)", [(id_,)])


def order_remains(what: str) -> Statement:
    """For something whose rows are deleted already."""
    return Statement("INSERT OR IGNORE INTO erasures (memory, report) VALUES (?, '')", [(what,)])


def unfinished(db: sqlite3.Connection) -> list[str]:
    return [id_ for (id_,) in db.execute("SELECT memory FROM erasures WHERE NOT is_done")]


def report(db: sqlite3.Connection, id_: str) -> Erasure | None:
    select = "SELECT report FROM erasures WHERE memory = ? AND is_done"
    return next((json.decode(text, type=Erasure) for (text,) in db.execute(select, (id_,))), None)


def marks_in(db: sqlite3.Connection, project: int) -> list[str]:
    """Of all that was forgotten, to keep it from coming back through a transcript or a file."""
    select = f"SELECT mark FROM forgotten_marks WHERE {memories.OURS}"
    return [mark for (mark,) in db.execute(select, (project,))]


def erase_text(file: Path, traces_of: TracesOf) -> bool:
    """Returns whether the file needs `erase_remains`. If it is cut off, the next call goes on."""
    with closing(sqlite3.connect(file)) as db:
        for (id_,) in db.execute("SELECT memory FROM erasures WHERE report IS NULL").fetchall():
            with db:
                done = json.encode(_erase(db, id_, traces_of)).decode()
                db.execute("UPDATE erasures SET report = ? WHERE memory = ?", (done, id_))
        return bool(unfinished(db))


def erase_remains(file: Path) -> None:
    """Deleted text lingers in the index's old pieces, in the gaps of pages, and in the WAL."""
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.execute("INSERT INTO search (search) VALUES ('optimize')")
        db.execute("VACUUM")
        is_busy, *_ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if not is_busy:
            db.execute("UPDATE erasures SET is_done = 1")


def _erase(db: sqlite3.Connection, id_: str, traces_of: TracesOf) -> Erasure:
    bodies = memories.bodies(db, id_)
    traces = traces_of(bodies)
    db.create_function("holds", 1, traces.are_in)
    (project,) = db.execute("SELECT project FROM memories WHERE id = ?", (id_,)).fetchone()
    marks = [(project, mark) for mark in traces.marks()]
    db.executemany("INSERT OR IGNORE INTO forgotten_marks VALUES (?, ?)", marks)
    steps = json.encode([body.fix for body in bodies]).decode() if bodies[0].fix else ""
    values = {"id": id_, "project": project, "blank": FORGOTTEN.title, "steps": steps}
    name = bodies[-1].title  # Test cases go with the last memory of their name.
    is_last = bodies[-1].kind == "skill" and not skills.named(db, project, name)
    values["skill"] = name if is_last else ""
    events = db.execute(_ERASE_EVENTS, values).rowcount
    holders = db.execute(_HOLDERS, values).fetchall()
    records = [holder for holder, is_record in holders if is_record]
    for sql in _ERASE_COPIES.split(";"):
        db.execute(sql, values | {"gone": json.encode([id_, *records]).decode()})
    for each in (id_, *records):
        select = "SELECT project, tier FROM memories WHERE id = ?"
        home, tier = db.execute(select, (each,)).fetchone()
        db.executemany(*search.unindex(home, [(each, tier, memories.bodies(db, each)[-1])]))
        for sql in _ERASE_MEMORY.split(";"):
            db.execute(sql, values | {"id": each})
    others = [holder for holder, is_record in holders if not is_record]
    return Erasure(events=events, work_records=len(records), also_held_by=others)
