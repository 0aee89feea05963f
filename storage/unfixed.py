"""The conversations that met a fault since it was last seen to go away."""

import sqlite3

from ..protocol.events import Event
from ..protocol.messages import Recall
from .database import Statement


def note(event: Event, fault: str) -> Statement:
    return Statement(
        "INSERT OR IGNORE INTO unfixed VALUES (?, ?, ?, ?)",
        [(event.place.project, fault, event.conversation, event.seq)],
    )


def clear(project: int, fault: str) -> Statement:
    return Statement("DELETE FROM unfixed WHERE project = ? AND fault = ?", [(project, fault)])


def withdraw(event: Event, fault: str) -> Statement:
    return Statement(
        "DELETE FROM unfixed WHERE project = ? AND fault = ? AND conversation = ?",
        [(event.place.project, fault, event.conversation)],
    )


def count_others(db: sqlite3.Connection, recall: Recall) -> int:
    return db.execute(
        "SELECT count(*) FROM unfixed WHERE project = ? AND fault = ? AND conversation != ?"
        " AND event NOT IN (SELECT seq FROM events WHERE conflicted)",
        (recall.place.project, recall.fault.key, recall.conversation),
    ).fetchone()[0]
