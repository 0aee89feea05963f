"""The audit trail: who did what to a memory, when and why. Its entries are the receipts."""

import sqlite3
from collections.abc import Mapping

from msgspec import json, structs

from ..protocol.governance import Decision, Receipt
from .memories import NUMBER, OURS
from .statements import Row, Statement

_SELECT = """
SELECT h.number, id, h.revision, h.state, at, author, conversation, action, reason
FROM history AS h {} CROSS JOIN memories ON memories.number = memory
"""


def _decision(row: Row) -> Decision:
    return Decision(**dict(zip(Decision.__struct_fields__, row, strict=True)))


def append(d: Decision, request_id: str, digest: str) -> Statement:
    return Statement(
        "INSERT INTO history (memory, revision, state, at, author, conversation, action, reason,"
        f" request, digest) VALUES ({NUMBER}, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(*structs.astuple(d)[1:], request_id, digest)],
    )


def of_new(
    project: int, fingerprint: str, at: float, action: str, reason: str, request_id: str
) -> Statement:
    """What the admin does with a memory in the transaction that gives it its id."""
    return Statement(
        "INSERT INTO history SELECT NULL, number, revision, state, ?, 'admin', '', ?, ?, ?, ''"
        " FROM memories WHERE project = ? AND fingerprint = ?",
        [(at, action, reason, request_id, project, fingerprint)],
    )


def of_memory(db: sqlite3.Connection, id_: str) -> list[Decision]:
    select = f"{_SELECT.format('')} WHERE memory = {NUMBER} ORDER BY h.number"
    return list(map(_decision, db.execute(select, (id_,))))


def made_at(db: sqlite3.Connection, id_: str, at: float) -> Decision | None:
    select = f"{_SELECT.format('')} WHERE memory = {NUMBER} AND at = ? ORDER BY h.number DESC"
    return next(map(_decision, db.execute(select, (id_, at)).fetchall()), None)


def lacking(
    db: sqlite3.Connection, decided: Mapping[str, tuple[str, float]]
) -> list[tuple[str, int]]:
    """Of memories with a state and its time, the id and project of each that never got there."""
    return db.execute(
        "SELECT m.id, project FROM json_each(?) CROSS JOIN memories AS m ON m.id = key"
        " WHERE state != json_extract(value, '$[0]') AND NOT EXISTS (SELECT 1 FROM history"
        " WHERE memory = m.number AND at >= json_extract(value, '$[1]'))",
        (json.encode(decided).decode(),),
    ).fetchall()


def of_project(db: sqlite3.Connection, project: int, before: int, limit: int) -> list[Decision]:
    """All but the creations, newest first."""
    rows = db.execute(
        f"{_SELECT.format('INDEXED BY history_by_request')} WHERE request IS NOT NULL AND {OURS}"
        " AND (?2 = 0 OR h.number < ?2) ORDER BY h.number DESC LIMIT ?3",
        (project, before, limit),
    )
    return list(map(_decision, rows))


def receipt(db: sqlite3.Connection, request_id: str) -> Receipt | None:
    rows = db.execute(f"{_SELECT.format('')} WHERE request = ? ORDER BY h.number", (request_id,))
    if not (decisions := list(map(_decision, rows))):
        return None
    first = decisions[0]
    twins = [each.id for each in decisions if each.id != first.id]
    return Receipt(**structs.asdict(first), twins=twins)


def last_request_if(db: sqlite3.Connection, id_: str, digest: str) -> str | None:
    """The id of the memory's last request, if that asked for the same."""
    last = db.execute(
        f"SELECT request, digest FROM history WHERE memory = {NUMBER} ORDER BY number DESC LIMIT 1",
        (id_,),
    ).fetchone()
    return last[0] if last and last[1] == digest else None
