"""Which card went out to whom."""

import sqlite3

from ..protocol.events import Event
from ..protocol.messages import Card, Recall
from .database import Statement


def record(recall: Recall, card: Card, at: float) -> Statement:
    reader = (recall.place.project, recall.conversation, recall.agent, recall.fault.key)
    return Statement(
        "INSERT INTO showings (project, conversation, agent, fault, at, memory, revision,"
        " characters) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [(*reader, at, card.memory, card.revision, len(card.text))],
    )


def drop_from_context(compaction: Event) -> Statement:
    return Statement(
        "UPDATE showings SET in_context = 0 WHERE conversation = ? AND agent = ? AND at <= ?",
        [(compaction.conversation, compaction.agent, compaction.at)],
    )


def in_context(db: sqlite3.Connection, recall: Recall) -> bool:
    """Does this conversation or subagent already hold a card for the fault?"""
    found = db.execute(
        "SELECT 1 FROM showings WHERE conversation = ? AND agent = ? AND fault = ? AND in_context",
        (recall.conversation, recall.agent, recall.fault.key),
    )
    return bool(found.fetchall())
