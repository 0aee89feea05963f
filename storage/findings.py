"""The durable queue from capture to the curator."""

import sqlite3
from collections.abc import Sequence

from msgspec import json

from ..protocol.findings import Finding
from .database import Statement

_decoder: json.Decoder[Finding] = json.Decoder(Finding)


def append(findings: Sequence[Finding]) -> Statement:
    rows = [(finding.project, json.encode(finding).decode()) for finding in findings]
    return Statement("INSERT INTO findings (project, body) VALUES (?, ?)", rows)


def after(db: sqlite3.Connection, position: int, limit: int) -> list[int]:
    select = "SELECT seq FROM findings WHERE seq > ? ORDER BY seq LIMIT ?"
    return [seq for (seq,) in db.execute(select, (position, limit))]


def read(db: sqlite3.Connection, seq: int) -> Finding:
    (body,) = db.execute("SELECT body FROM findings WHERE seq = ?", (seq,)).fetchone()
    return _decoder.decode(body)
