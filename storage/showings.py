"""Which memory went out to whom, what they were told of it since, and why the last pack was so."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import json

from ..protocol.events import Event, Place
from ..protocol.packs import Form, Notice, Pack, Shown
from ..protocol.text import digest
from .statements import Statement

# The last showing of each memory counts. "stale" is only a suspicion here: the checkout decides.
_NEWS = """
SELECT * FROM (
    SELECT s.number, checkout, m.id, m.revision, told, CASE
        WHEN standing != 'active' THEN standing
        WHEN m.revision != s.revision THEN 'revised'
        WHEN may_go_stale AND form IN ('card', 'read') THEN 'stale'
    END AS news
    FROM (
        SELECT max(number) AS last FROM showings
        WHERE conversation = ? AND agent = ? GROUP BY memory
    ) CROSS JOIN showings AS s ON s.number = last CROSS JOIN dated_memories AS m ON m.id = s.memory
) WHERE news IS NOT NULL AND NOT instr(told, news || ' ' || revision || ';') ORDER BY number
"""
# What a notice has taken back may be shown again, once it holds again.
_TELL = """
UPDATE showings SET told = told || ?1 || ' ' || ?2 || ';',
    in_context = in_context AND ?1 = 'stale', form = iif(?1 = 'stale' AND form = 'card', ?1, form)
WHERE number = ?3
"""


class Showing(NamedTuple):
    number: int
    revision: int
    form: Form


def add(at: float, place: Place, reader: tuple[str, str], shown: Sequence[Shown]) -> Statement:
    whom = (at, place.project, place.checkout, *reader)
    return Statement(
        "INSERT INTO showings (at, project, checkout, conversation, agent, key, memory, revision,"
        " form, characters) SELECT ?, ?, ?, ?, ?, ?, ?, ?, ?, ?",
        [(*whom, s.key, s.memory, s.revision, s.form, s.characters) for s in shown],
    )


def record(event: Event, pack: Pack) -> list[Statement]:
    return [
        Statement(_TELL, [(n.news, n.revision, n.showing) for n in pack.notices]),
        add(event.at, event.place, (event.conversation, event.agent), pack.shown),
        Statement(
            "INSERT OR REPLACE INTO last_packs VALUES (?, ?)",
            [(event.place.project, json.encode(pack).decode())],
        ),
    ]


def untold(db: sqlite3.Connection, event: Event) -> list[Notice]:
    rows = db.execute(_NEWS, (event.conversation, event.agent))
    return [
        Notice(showing=number, checkout=checkout, memory=id_, revision=revision, news=news)
        for number, checkout, id_, revision, _, news in rows
    ]


def of_memory(db: sqlite3.Connection, conversation: str, memory: str) -> list[Showing]:
    """To a conversation or any of its subagents, newest first."""
    rows = db.execute(
        "SELECT number, revision, form FROM showings WHERE conversation = ? AND memory = ?"
        " ORDER BY +number DESC",
        (conversation, memory),
    )
    return list(map(Showing._make, rows))


def mark_used(showing: Showing, at: float) -> Statement:
    update = "UPDATE showings SET used_at = coalesce(used_at, ?) WHERE number = ?"
    return Statement(update, [(at, showing.number)])


def count_conversations(db: sqlite3.Connection, project: int, memory: str) -> tuple[int, int]:
    """Those that were shown it, and those that said that they used it."""
    return db.execute(
        "SELECT count(DISTINCT conversation), count(DISTINCT iif(used_at, conversation, NULL))"
        " FROM showings WHERE project = ? AND memory = ?",
        (project, memory),
    ).fetchone()


def last_pack(db: sqlite3.Connection, project: int) -> Pack | None:
    row = db.execute("SELECT body FROM last_packs WHERE project = ?", (project,)).fetchone()
    return json.decode(row[0], type=Pack) if row else None


def handle_of(conversation: str, account: float) -> str:
    return f"h_{digest(conversation, str(account))[:12]}"


def conversation_given(db: sqlite3.Connection, handle: str, account: float) -> str:
    """Empty if the handle was given under another account."""
    select = "SELECT conversation FROM showings WHERE key GLOB 'h_*' AND key = ? LIMIT 1"
    found = (conversation for (conversation,) in db.execute(select, (handle,)))
    return next((each for each in found if handle_of(each, account) == handle), "")


def drop_from_context(compaction: Event) -> Statement:
    return Statement(
        "UPDATE showings SET in_context = 0 WHERE conversation = ? AND agent = ? AND at <= ?",
        [(compaction.conversation, compaction.agent, compaction.at)],
    )


def in_context(db: sqlite3.Connection, event: Event, since: float) -> set[tuple[str, int | None]]:
    """What this conversation or subagent holds already: each key, and each form of a revision."""
    rows = db.execute(
        "SELECT key, form || ' ' || memory, revision FROM showings"
        " WHERE conversation = ? AND agent = ? AND in_context AND at >= ?",
        (event.conversation, event.agent, since),
    ).fetchall()
    return {held for key, *memory in rows for held in ((key, None), tuple(memory))}
