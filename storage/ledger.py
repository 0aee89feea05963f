"""Each call of a model, with the tokens that it is charged."""

import sqlite3
from collections.abc import Iterable

from msgspec import json

from ..protocol.admin import Call
from .statements import Row, Statement


def _calls(rows: Iterable[Row]) -> list[Call]:
    return [json.decode(body, type=Call) for (body,) in rows]


def save(call: Call) -> Statement:
    row = (call.id, call.project, call.packet, call.at, call.state, call.charged)
    return Statement(
        "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET state = excluded.state, charged = excluded.charged, body = excluded.body",
        [(*row, json.encode(call).decode())],
    )


def spent(db: sqlite3.Connection, project: int | None, since: float) -> int:
    """In one project, or in all."""
    select = "SELECT total(charged) FROM calls WHERE at >= ?1 AND (?2 IS NULL OR project = ?2)"
    return int(db.execute(select, (since, project)).fetchone()[0])


def spent_on(db: sqlite3.Connection, packet: str) -> int:
    select = "SELECT total(charged) FROM calls WHERE packet = ?"
    return int(db.execute(select, (packet,)).fetchone()[0])


def unfinished(db: sqlite3.Connection) -> list[Call]:
    return _calls(db.execute("SELECT body FROM calls WHERE state != 'ended'"))


def of_packet(db: sqlite3.Connection, packet: str) -> list[Call]:
    return _calls(db.execute("SELECT body FROM calls WHERE packet = ? ORDER BY rowid", (packet,)))


def latest(db: sqlite3.Connection, project: int, provider: str, limit: int) -> list[Call]:
    """Newest first."""
    rows = db.execute(
        "SELECT body FROM calls WHERE project = ? AND json_extract(body, '$.provider') = ?"
        " ORDER BY rowid DESC LIMIT ?",
        (project, provider, limit),
    )
    return _calls(rows)


def count_paid(db: sqlite3.Connection, project: int, consent: str, since: float) -> int:
    return db.execute(
        "SELECT count(*) FROM calls WHERE at >= ? AND charged > 0"
        " AND packet IN (SELECT id FROM packets WHERE project = ? AND commission = ?)",
        (since, project, consent),
    ).fetchone()[0]
