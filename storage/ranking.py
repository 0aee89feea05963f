"""Manual search: the memories that match a query, best first."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence

from msgspec import json

from ..protocol.language.words import words_of
from ..protocol.memory import ARCHIVE_KINDS, EVERYWHERE, Memory
from ..protocol.messages import Search
from . import loading, memories
from .listing import PASSES_THE_FILTERS
from .search import Shelf, phrase_of, shelf_of, some_postings

_LONGEST_QUERY, _MOST_QUERY_TERMS = 10_000, 48
_COMMON = 3_000  # A search ranks by such a term only if it has no other,
_MOST_SCORED = 5_000  # and then only so many of the newest that pass the filters.
_SHORTLISTED = 10  # For each result that is asked for.
_RANKED = 200
_NEIGHBOURS = {-2: 0.25, -1: 0.5, 1: 0.3, 2: 0.2}
_MEANING = 0.4  # What the nearest in meaning gains, as a share of the best score by words.

# Work history is wordier than a note, and less often the answer.
_BY_WORDS = f"""
SELECT * FROM (
    SELECT number, -bm25(search, 1.5, 1) * iif(tier = 'work', 0.8, 1) AS score
    FROM search CROSS JOIN dated_memories AS m ON number = search.rowid
    WHERE search MATCH :match
    AND (:shortlist = '[]' OR +search.rowid IN (SELECT value FROM json_each(:shortlist)))
    AND (:state IN ('active', 'expired') OR +search.rowid IN (
        SELECT number FROM memories WHERE project IN (:project, {EVERYWHERE}) AND state = :state
    )) AND {PASSES_THE_FILTERS} ORDER BY search.rowid DESC LIMIT :scored
) ORDER BY score DESC, number DESC LIMIT :limit
"""
_BY_MEANING = f"""
SELECT number FROM json_each(:alike) AS alike CROSS JOIN dated_memories AS m ON number = alike.value
WHERE {PASSES_THE_FILTERS} AND (tier, kind) != ('candidate', 'skill') ORDER BY alike.key
"""

Scores = dict[int, float]  # By a memory's number.


def find(
    db: sqlite3.Connection, project: int, search: Search, alike: Sequence[int]
) -> list[Memory]:
    """The memories that pass the filters, best first. `alike` are those nearest in meaning."""
    scores = _with_neighbours(_by_words(db, project, search, ("n", "f", "w")))
    best = max(scores.values(), default=1)
    values = _filters(project, search) | {"alike": json.encode(alike).decode()}
    for rank, (number,) in enumerate(db.execute(_BY_MEANING, values) if alike else ()):
        scores[number] = scores.get(number, 0) + best * _MEANING * 10 / (10 + rank)
    ranked = _best(scores, search.limit)
    found = {number: loading.load_one(db, number) for number in ranked}
    # There are thousands of absorbed texts, so they vie only with the work behind the last note.
    shelves = (shelf_of(memory.tier, memory.body) for memory in found.values())
    kept = max((at for at, shelf in enumerate(shelves, 1) if shelf != "w"), default=0)
    if kept < search.limit:
        rest = {n: scores[n] for n in ranked[kept:]} | _by_words(db, project, search, ("d",))
        ranked[kept:] = _best(rest, search.limit - kept)
    return [found.get(number) or loading.load_one(db, number) for number in ranked]


def _best(scores: Scores, limit: int) -> list[int]:
    return sorted(scores, key=scores.__getitem__, reverse=True)[:limit]


def _with_neighbours(own: Scores) -> Scores:
    """What was said just before and after a match is about the same thing, as a rule."""
    scores = dict(own)
    for step, share in _NEIGHBOURS.items():
        for number in own.keys() & {each - step for each in own}:
            scores[number] += share * own[number + step]
    return scores


def _filters(project: int, search: Search) -> dict[str, object]:
    return {
        "project": project,
        "tiers": json.encode(search.tiers).decode(),
        "limit": max(search.limit, _RANKED),
        **{name: getattr(search, name) for name in ("state", "kind", "tool", "file")},
    }


def _by_words(
    db: sqlite3.Connection, project: int, search: Search, shelves: Sequence[Shelf]
) -> Scores:
    phrases = _phrases(db, project, search.query, [s for s in shelves if _may_hold(s, search)])
    found: Scores = {}
    for attempt in _attempts(db, phrases, search.limit):
        found |= db.execute(_BY_WORDS, _filters(project, search) | attempt)
        if len(found) >= search.limit:
            break
    return found


def _may_hold(shelf: Shelf, search: Search) -> bool:
    """A shelf that can hold nothing that passes the filters need not be read."""
    of_work = not search.tiers or "work" in search.tiers
    match shelf:
        case "d":
            return of_work and search.kind in ("", *ARCHIVE_KINDS)
        case "w":
            return of_work and search.kind not in ("order", *ARCHIVE_KINDS)
        case _:
            return True


def _phrases(
    db: sqlite3.Connection, project: int, query: str, shelves: Sequence[Shelf]
) -> list[str]:
    words = words_of(query[:_LONGEST_QUERY])
    terms = [t for word in words for t in (word.term, *word.parts) if len(t) > 1 or t.isascii()]
    terms = list(dict.fromkeys(terms or [word.term for word in words]))[:_MOST_QUERY_TERMS]
    return [
        phrase_of(shelf, each, term)
        for each in memories.projects_to_read(db, project)
        for term in terms
        for shelf in shelves
    ]


def _attempts(
    db: sqlite3.Connection, phrases: Sequence[str], limit: int
) -> Iterator[dict[str, object]]:
    """Ever wider. The terms that are in thousands of memories are slow, and say little."""
    held = some_postings(db, phrases, _COMMON)
    rarer = {phrase: numbers for phrase, numbers in held.items() if len(numbers) < _COMMON}
    attempt: dict[str, object] = {"match": " OR ".join(rarer), "shortlist": "[]", "scored": -1}
    if rarer:
        if shortlist := _shortlist(db, rarer.values(), limit * _SHORTLISTED):
            yield attempt | {"shortlist": json.encode(shortlist).decode()}
        yield attempt
    if len(rarer) < len(held):
        yield attempt | {"match": " OR ".join(held), "scored": _MOST_SCORED}


def _shortlist(db: sqlite3.Connection, postings: Iterable[list[int]], fewest: int) -> list[int]:
    """Those with the most and the rarest terms, and all their equals. None, if that is all."""
    (total,) = db.execute("SELECT max(number) FROM memories").fetchone()
    rarity: Scores = {}
    for numbers in postings:
        weight = math.log(1 + total / len(numbers))
        again = {number: rarity[number] + weight for number in rarity.keys() & numbers}
        rarity |= dict.fromkeys(numbers, weight) | again
    least = sorted(rarity.values())[-fewest:][0]
    shortlist = [number for number, weight in rarity.items() if weight >= least]
    return shortlist if len(shortlist) < len(rarity) else []
