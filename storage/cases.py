"""Cases, and the entries that advance them."""

import sqlite3

from msgspec import json

from ..protocol.cases import Case, CaseFile, Entry
from ..protocol.errors import HardwonError
from . import journal
from .statements import Row, Statement

_SELECT = f"SELECT {', '.join(Case.__struct_fields__)} FROM cases"
_MOST_EVENTS = 1_000  # The last ones of a case.

_ADVANCE = """
INSERT INTO cases (id, project, kind, title, memory, revision, at)
VALUES (?1, ?2, ?3, ?4, ?5, 1, ?6)
ON CONFLICT DO UPDATE
SET revision = (SELECT count(*) FROM case_entries WHERE "case" = ?1), at = max(at, ?6)
"""


def _case(row: Row) -> Case:
    return Case(**dict(zip(Case.__struct_fields__, row, strict=True)))


def extend(project: int, case: Case, entry: Entry) -> list[Statement]:
    """Opens the case if need be. An entry that it has already changes nothing."""
    return [
        Statement(
            "INSERT OR IGNORE INTO case_entries VALUES (?, ?, ?)",
            [(case.id, entry.label, json.encode(entry).decode())],
        ),
        Statement(_ADVANCE, [(case.id, project, case.kind, case.title, case.memory, entry.at)]),
    ]


def settle(id_: str) -> Statement:
    return Statement("UPDATE cases SET settled = revision WHERE id = ?", [(id_,)])


def settle_disputes(memory: str) -> Statement:
    update = "UPDATE cases SET settled = revision WHERE memory = ? AND memory != ''"
    return Statement(update, [(memory,)])


def get(db: sqlite3.Connection, project: int, id_: str) -> Case:
    if row := db.execute(f"{_SELECT} WHERE id = ? AND project = ?", (id_, project)).fetchone():
        return _case(row)
    raise HardwonError(f"This project has no case {id_}. List the open ones with `hardwon cases`.")


def open_ones(db: sqlite3.Connection, project: int, limit: int, offset: int) -> list[Case]:
    """What somebody reported comes first, then the newest."""
    rows = db.execute(
        f"{_SELECT} WHERE project = ? AND revision > settled"
        " ORDER BY kind IN ('counterexample', 'finding') DESC, at DESC LIMIT ? OFFSET ?",
        (project, limit, offset),
    )
    return list(map(_case, rows))


def dispute_of(db: sqlite3.Connection, project: int, memory: str) -> CaseFile | None:
    row = db.execute(
        f"{_SELECT} WHERE memory = ? AND memory != '' AND +project = ? AND +revision > settled",
        (memory, project),
    ).fetchone()
    return file_of(db, _case(row)) if row else None


def file_of(db: sqlite3.Connection, case: Case) -> CaseFile:
    rows = db.execute('SELECT body FROM case_entries WHERE "case" = ? ORDER BY rowid', (case.id,))
    entries = [json.decode(body, type=Entry) for (body,) in rows]
    cited = sorted({seq for entry in entries for seq in entry.events})
    return CaseFile(case=case, entries=entries, events=journal.read(db, cited[-_MOST_EVENTS:]))
