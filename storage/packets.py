"""Frozen packets with their replies, and the evidence that has been in one.

The column `commission` holds the name of a packet's consent.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence

from msgspec import json, structs

from ..protocol.admin import PacketState, Review, Ruling
from ..protocol.cases import Case
from ..protocol.errors import HardwonError
from ..protocol.events import Event
from ..protocol.packets import Packet
from . import cases, journal, ledger
from .statements import Statement

_decode = json.Decoder(Packet).decode
_OPEN = "project = ? AND revision > settled AND batch = ? AND at >= ?"
_AS_IT_IS = "reviewed.project = cases.project AND key = id || '@' || revision"


def key_of(case: Case) -> str:
    """New evidence raises the revision, and so wakes a case."""
    return f"{case.id}@{case.revision}"


def add(packet: Packet, keys: Iterable[str]) -> list[Statement]:
    row = (packet.id, packet.project, packet.consent, packet.at, json.encode(packet).decode())
    return [
        Statement("INSERT INTO packets VALUES (?, ?, ?, ?, ?, 'queued', '', '[]')", [row]),
        Statement(
            "INSERT OR REPLACE INTO reviewed VALUES (?, ?, ?, '')",
            [(packet.project, key, packet.id) for key in keys],
        ),
    ]


def park(project: int, reasons: dict[str, str]) -> Statement:
    rows = [(project, key, reason) for key, reason in reasons.items()]
    return Statement("INSERT OR IGNORE INTO reviewed VALUES (?, ?, '', ?)", rows)


def thaw(project: int, consent: str) -> list[Statement]:
    """Drop what is queued. Its evidence is then free for a packet of another size or model."""
    queued = "FROM packets WHERE project = ?1 AND commission = ?2 AND state = 'queued'"
    free = f"DELETE FROM reviewed WHERE project = ?1 AND packet IN (SELECT id {queued})"
    return [Statement(sql, [(project, consent)]) for sql in (free, f"DELETE {queued}")]


def move(id_: str, state: PacketState) -> Statement:
    return Statement("UPDATE packets SET state = ? WHERE id = ?", [(state, id_)])


def save_reply(id_: str, reply: str) -> Statement:
    return Statement("UPDATE packets SET reply = ? WHERE id = ?", [(reply, id_)])


def save_rulings(id_: str, rulings: Sequence[Ruling]) -> Statement:
    update = "UPDATE packets SET rulings = ? WHERE id = ?"
    return Statement(update, [(json.encode(rulings).decode(), id_)])


def get(db: sqlite3.Connection, project: int, id_: str) -> tuple[Packet, PacketState, str]:
    """With its reply."""
    select = "SELECT body, state, reply FROM packets WHERE id = ? AND project = ?"
    for body, state, reply in db.execute(select, (id_, project)):
        # Its project may have been joined to another since.
        return structs.replace(_decode(body), project=project), state, reply
    raise HardwonError(f"This project has no packet {id_}. See `hardwon admin status`.")


def in_state(db: sqlite3.Connection, project: int, state: PacketState) -> list[tuple[str, str]]:
    """(id, consent), oldest first."""
    select = "SELECT id, commission FROM packets WHERE project = ? AND state = ? ORDER BY rowid"
    return db.execute(select, (project, state)).fetchall()


def rest_of(db: sqlite3.Connection, project: int, consent: str) -> set[str]:
    rows = db.execute(
        "SELECT value FROM json_each((SELECT body FROM packets WHERE project = ? AND commission = ?"
        " ORDER BY rowid DESC LIMIT 1), '$.rest')",
        (project, consent),
    )
    return {id_ for (id_,) in rows}


def set_rest(project: int, consent: str, cases: list[str]) -> Statement:
    return Statement(
        "UPDATE packets SET body = json_set(body, '$.rest', json(?3)) WHERE rowid ="
        " (SELECT max(rowid) FROM packets WHERE project = ?1 AND commission = ?2)",
        [(project, consent, json.encode(cases).decode())],
    )


def reviews(db: sqlite3.Connection, project: int, limit: int) -> list[Review]:
    """The last ones and those that failed, oldest first."""
    rows = db.execute(
        "SELECT id, at, state, rulings FROM packets WHERE project = ?1 AND (state = 'failed' OR"
        " rowid IN (SELECT rowid FROM packets WHERE project = ?1 ORDER BY rowid DESC LIMIT ?2))"
        " ORDER BY rowid",
        (project, limit),
    )
    return [
        Review(
            id=id_,
            at=at,
            state=state,
            rulings=json.decode(rulings, type=list[Ruling]),
            calls=ledger.of_packet(db, id_),
        )
        for id_, at, state, rulings in rows.fetchall()
    ]


def count_of_batch(db: sqlite3.Connection, project: int, batch: str) -> tuple[int, int, int]:
    """The cases and sections that were reviewed, the lessons published, and those held back."""
    reviewed = "packets WHERE project = ?1 AND commission = ?2 AND state = 'reviewed'"
    ruled = (
        f"SELECT count(DISTINCT json_extract(value, '$.id')) FROM (SELECT rulings FROM {reviewed}),"
        " json_each(rulings) WHERE json_extract(value, '$.result') ="
    )
    return db.execute(
        f"SELECT (SELECT count(*) FROM (SELECT body FROM {reviewed}), json_each(body,"
        f" '$.finishes')), ({ruled} 'published'), ({ruled} 'waits')",
        (project, batch),
    ).fetchone()


def was_sent(db: sqlite3.Connection, project: int, key: str) -> bool:
    select = "SELECT 1 FROM reviewed WHERE project = ? AND key = ?"
    return bool(db.execute(select, (project, key)).fetchall())


def unreviewed(db: sqlite3.Connection, project: int, batch: str, since: float) -> list[Case]:
    """Those of a batch or, with "", of live work. Oldest first."""
    is_new = f"NOT EXISTS (SELECT 1 FROM reviewed WHERE {_AS_IT_IS})"
    return cases.where(db, f"{_OPEN} AND {is_new} ORDER BY at", project, batch, since)


def parked(db: sqlite3.Connection, project: int) -> dict[str, int]:
    rows = db.execute(
        f"SELECT parked, count(*) FROM cases CROSS JOIN reviewed ON {_AS_IT_IS}"
        " WHERE cases.project = ? AND revision > settled AND parked != '' GROUP BY 1",
        (project,),
    )
    return dict(rows.fetchall())


def unsent_events(
    db: sqlite3.Connection, project: int, conversation: str, since: float
) -> Iterator[Event]:
    """In order, and read only as far as the caller goes."""
    rows = db.execute(
        "SELECT seq FROM events WHERE conversation = ? AND at >= ? AND +project = ?3"
        " AND kind IN ('prompt', 'stop', 'command', 'edit')"
        " AND NOT EXISTS (SELECT 1 FROM reviewed WHERE project = ?3 AND key = 'event ' || seq)"
        " ORDER BY at, seq",
        (conversation, since, project),
    )
    return (event for (seq,) in rows.fetchall() for event in journal.read(db, [seq]))
