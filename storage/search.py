"""The full-text index. It is derived from the memories and holds no text of its own.

Each term is stored behind its shelf and project, so a query reads no other's postings.
"""

import heapq
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import json

from ..protocol.language.words import terms_of
from ..protocol.memory import ARCHIVE_KINDS, Body, Tier
from . import memories
from .statements import Statement

# Notes and orders, which a prompt may bring; fixes; other work; absorbed docs, source and commits;
# and candidates for a skill, which nothing searches.
Shelf = Literal["n", "f", "w", "d", "s"]
Entry = tuple[str, Shelf, tuple[str, str]]  # A memory's id, and the terms of its title and text.

_MOST_HOOK_TERMS, _RARE = 24, 32  # A hook reads no more terms, or postings of one term.
_MOST_COMBINED = 4
_DECISIVE = 8  # The score of two terms that only one memory has.
_OF_ENTRIES = """
number, json_extract(value, '$[0]'), json_extract(value, '$[1]')
FROM json_each(?) CROSS JOIN memories ON memories.id = json_extract(value, '$[2]')
"""


def shelf_of(tier: Tier, body: Body) -> Shelf:
    if body.fix:
        return "f"
    if (tier, body.kind) == ("candidate", "skill"):
        return "s"
    if tier == "work" and body.kind in ARCHIVE_KINDS:
        return "d"
    return "w" if tier == "work" and body.kind != "order" else "n"


def text_of(body: Body) -> str:
    parts = [body.conclusion, body.conditions, body.command, body.error, *body.files]
    parts += filter(None, [body.limits, body.tool, body.error_code, body.environment, body.words])
    if body.fix:
        parts.append(body.fix.passed_as)
        for step in body.fix.steps:
            parts += [step] if isinstance(step, str) else [step.path, *step.removed, *step.added]
    return "\n".join(parts)


def terms_in(body: Body) -> tuple[str, str]:
    return " ".join(terms_of(body.title)), " ".join(terms_of(text_of(body)))


def _entries(bodies: Iterable[tuple[str, Tier, Body]]) -> list[Entry]:
    return [(id_, shelf_of(tier, body), terms_in(body)) for id_, tier, body in bodies]


def _rows(project: int, entries: Iterable[Entry]) -> list[tuple[str]]:
    """One for all of them, because FTS5 ends a piece of the index with each statement."""
    each = [
        (*(f" {terms}".replace(" ", f" {shelf}{project}_") for terms in columns), id_)
        for id_, shelf, columns in entries
    ]
    return [(json.encode(each).decode(),)] if each else []


def index(project: int, entries: Iterable[tuple[str, Tier, Body]]) -> Statement:
    return index_terms(project, _entries(entries))


def index_terms(project: int, entries: Iterable[Entry]) -> Statement:
    return Statement(
        f"INSERT INTO search (rowid, title, body) SELECT {_OF_ENTRIES}",
        _rows(project, entries),
    )


def unindex(project: int, entries: Iterable[tuple[str, Tier, Body]]) -> Statement:
    """The index holds no text, and so must be given the same again."""
    return Statement(
        f"INSERT INTO search (search, rowid, title, body) SELECT 'delete', {_OF_ENTRIES}",
        _rows(project, _entries(entries)),
    )


def stored(
    db: sqlite3.Connection, condition: str
) -> Iterator[tuple[int, int, tuple[str, Tier, Body]]]:
    """The number and project of each memory, and what `index` is to be given of it."""
    select = (
        f"SELECT number, project, id, tier FROM memories WHERE state != 'forgotten' AND {condition}"
    )
    for number, project, id_, tier in db.execute(select).fetchall():
        yield number, project, (id_, tier, memories.bodies(db, id_)[-1])


def merge_some() -> Statement:
    """Join a few pages of those pieces of the index that are alike in size."""
    return Statement("INSERT INTO search (search, rank) VALUES ('merge', 32)", [()])


def structure(db: sqlite3.Connection) -> bytes:
    """FTS5's record of its pieces, which a merge changes unless it found nothing to do."""
    return db.execute("SELECT block FROM search_data WHERE id = 10").fetchone()[0]


def phrase_of(shelf: Shelf, project: int, term: str) -> str:
    """Terms are word characters alone, so nothing in a query is ever syntax."""
    is_one_character = len(term) == 1 and not term.isascii()
    return f'"{shelf}{project}_{term}"' + "*" * is_one_character


def postings(
    db: sqlite3.Connection, shelf: Shelf, project: int, term: str, limit: int
) -> list[int]:
    """The newest memories that hold the term."""
    select = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?"
    return [number for (number,) in db.execute(select, (phrase_of(shelf, project, term), limit))]


def holds(db: sqlite3.Connection, number: int, shelf: Shelf, project: int, term: str) -> bool:
    select = "SELECT 1 FROM search WHERE search MATCH ? AND rowid = ?"
    return bool(db.execute(select, (phrase_of(shelf, project, term), number)).fetchall())


_SOME_POSTINGS = """
SELECT value, (SELECT json_group_array(rowid) FROM (
    SELECT rowid FROM search WHERE search MATCH value ORDER BY rowid DESC LIMIT ?
)) FROM json_each(?)
"""
_decode_numbers = json.Decoder(list[int]).decode


def some_postings(
    db: sqlite3.Connection, phrases: Sequence[str], limit: int
) -> dict[str, list[int]]:
    """The newest memories of each phrase that any holds."""
    rows = db.execute(_SOME_POSTINGS, (limit, json.encode(phrases).decode()))
    return {each: _decode_numbers(found) for each, found in rows if found != "[]"}


def likely(db: sqlite3.Connection, project: int, terms: Iterable[str], limit: int) -> list[int]:
    """The notes that share the most and the rarest terms, at a cost that no store's size raises."""
    phrases = [phrase_of("n", project, term) for term in dict.fromkeys(terms)][:_MOST_HOOK_TERMS]
    scores: dict[int, float] = defaultdict(float)
    common: dict[str, int] = {}  # The further back its newest postings reach, the rarer it is.
    for phrase, numbers in some_postings(db, phrases, _RARE).items():
        if len(numbers) == _RARE:
            common[phrase] = numbers[-1]
        weight = math.log(2 * _RARE / len(numbers))
        for number in numbers:
            scores[number] += weight
    if len(common) > 1 and max(scores.values()) < _DECISIVE:
        # Words that are each common may be rare together. Long lists are slow to compare.
        rarest = heapq.nsmallest(_MOST_COMBINED, common, key=common.__getitem__)
        select = "SELECT rowid FROM search WHERE search MATCH ? LIMIT ?"
        for (number,) in db.execute(select, (" AND ".join(rarest), limit)):
            scores[number] += len(common)
    best = heapq.nlargest(limit, zip(scores.values(), scores, strict=True))
    return [number for score, number in best if score * 3 >= best[0][0]]
