"""The durable queue from capture to the curator."""

import sqlite3
from collections.abc import Sequence
from itertools import takewhile

from msgspec import json

from ..protocol.findings import Finding
from .statements import Statement

_decoder: json.Decoder[Finding] = json.Decoder(Finding)


def append(findings: Sequence[Finding]) -> Statement:
    rows = [(finding.project, json.encode(finding).decode()) for finding in findings]
    return Statement("INSERT INTO findings (project, body) VALUES (?, ?)", rows)


def after(db: sqlite3.Connection, position: int, limit: int) -> list[int]:
    """A miss begins a batch, because what it leads to depends on all that came before it."""
    rows = db.execute(
        "SELECT seq, json_extract(body, '$.type') = 'missed' FROM findings WHERE seq > ?"
        " ORDER BY seq LIMIT ?",
        (position, limit),
    ).fetchall()
    return [seq for seq, _ in rows[:1] + list(takewhile(lambda row: not row[1], rows[1:]))]


def read(db: sqlite3.Connection, seq: int) -> Finding:
    (body,) = db.execute("SELECT body FROM findings WHERE seq = ?", (seq,)).fetchone()
    return _decoder.decode(body)
