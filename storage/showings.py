"""Which card went out to whom, and why the last one did or did not."""

import sqlite3

from msgspec import json

from ..protocol.events import Event
from ..protocol.packs import Pack
from .database import Statement


def record(event: Event, pack: Pack) -> list[Statement]:
    reader = (event.at, event.place.project, event.conversation, event.agent)
    return [
        Statement(
            "INSERT INTO showings (at, project, conversation, agent, key, memory, revision,"
            " characters) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [(*reader, s.key, s.memory, s.revision, s.characters) for s in pack.shown],
        ),
        Statement(
            "INSERT OR REPLACE INTO last_packs VALUES (?, ?)",
            [(event.place.project, json.encode(pack).decode())],
        ),
    ]


def last_pack(db: sqlite3.Connection, project: int) -> Pack | None:
    row = db.execute("SELECT body FROM last_packs WHERE project = ?", (project,)).fetchone()
    return json.decode(row[0], type=Pack) if row else None


def conversation_given(db: sqlite3.Connection, handle: str) -> str:
    select = "SELECT conversation FROM showings WHERE key GLOB 'h_*' AND key = ? LIMIT 1"
    return next((conversation for (conversation,) in db.execute(select, (handle,))), "")


def drop_from_context(compaction: Event) -> Statement:
    return Statement(
        "UPDATE showings SET in_context = 0 WHERE conversation = ? AND agent = ? AND at <= ?",
        [(compaction.conversation, compaction.agent, compaction.at)],
    )


def in_context(db: sqlite3.Connection, event: Event) -> set[tuple[str, int | None]]:
    """What this conversation or subagent holds already: each key, and each memory's revision."""
    rows = db.execute(
        "SELECT key, memory, revision FROM showings"
        " WHERE conversation = ? AND agent = ? AND in_context",
        (event.conversation, event.agent),
    ).fetchall()
    return {held for key, *memory in rows for held in ((key, None), tuple(memory))}
