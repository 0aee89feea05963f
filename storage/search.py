"""The full-text index. It is derived from the memories and holds no text of its own."""

import re
import sqlite3
from collections.abc import Sequence

from ..protocol.memory import Body, Memory
from . import memories
from .database import Statement

# Scripts that are written without spaces: kana, Han, Hangul.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_WORD = re.compile(r"[^\W_]+")
_MOST_QUERY_TERMS = 64


def _pairs(run: re.Match[str]) -> str:
    """Overlapping pairs. The last character also stands alone, so each one starts a term."""
    return " " + " ".join(run[0][at : at + 2] for at in range(len(run[0]))) + " "


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(_pairs, text)


def _text(body: Body) -> str:
    parts = [body.conclusion, body.conditions, body.command, body.error, *body.files]
    if body.fix:
        parts.append(body.fix.passed_as)
        for step in body.fix.steps:
            parts += [step] if isinstance(step, str) else [step.path, *step.removed, *step.added]
    return "\n".join(parts)


def index(bodies: Sequence[tuple[str, Body]]) -> Statement:
    return Statement(
        "INSERT INTO search (rowid, title, body) SELECT number, ?, ? FROM memories WHERE id = ?",
        [(_spaced(body.title), _spaced(_text(body)), id_) for id_, body in bodies],
    )


def _terms(query: str) -> list[str]:
    """Quoted words only, so that nothing in a query is ever syntax."""
    terms = [f'"{word}"' for word in _WORD.findall(_UNSPACED.sub(" ", query))]
    for run in _UNSPACED.findall(query):
        terms += [f'"{run[at : at + 2]}"' for at in range(len(run) - 1)] or [f'"{run}"*']
    return list(dict.fromkeys(terms))[:_MOST_QUERY_TERMS]


def find(db: sqlite3.Connection, project: int, query: str, limit: int) -> list[Memory]:
    """Active memories that hold any word of `query`, best first."""
    if not (terms := _terms(query)):
        return []
    numbers = db.execute(
        "SELECT number FROM search CROSS JOIN active_memories ON number = search.rowid"
        " WHERE search MATCH ? AND active_memories.project = ?"
        " ORDER BY bm25(search, 2, 1), number DESC LIMIT ?",
        (" OR ".join(terms), project, limit),
    )
    return memories.load(db, numbers)
