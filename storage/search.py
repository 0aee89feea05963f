"""The full-text index. It is derived from the memories and holds no text of its own.

Each term is stored behind its shelf and project, so a query reads no other's postings.
"""

import heapq
import math
import sqlite3
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

from msgspec import json

from ..protocol.insight import ListMemories
from ..protocol.language.words import terms_of, words_of
from ..protocol.memory import ARCHIVE_KINDS, EVERYWHERE, Body, Kind, Memory, Tier
from ..protocol.messages import Search
from . import loading, memories
from .statements import Statement

# Notes and orders, which a prompt may bring; fixes; other work; absorbed docs, source and commits;
# and candidates for a skill, which nothing searches.
Shelf = Literal["n", "f", "w", "d", "s"]
Entry = tuple[str, Shelf, tuple[str, str]]  # A memory's id, and the terms of its title and text.

_LONGEST_QUERY, _MOST_QUERY_TERMS = 10_000, 48
_MOST_HOOK_TERMS, _RARE = 24, 32  # A hook reads no more terms, or postings of one term.
_MOST_COMBINED = 4
_DECISIVE = 8  # The score of two terms that only one memory has.
_COMMON = 3_000  # A search ranks by such a term only if it has no other,
_MOST_SCORED = 5_000  # and then only so many of the newest that pass the filters.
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


def merge_some() -> Statement:
    """Join a few pages of those pieces of the index that are alike in size."""
    return Statement("INSERT INTO search (search, rank) VALUES ('merge', 32)", [()])


def structure(db: sqlite3.Connection) -> bytes:
    """FTS5's record of its pieces, which a merge changes unless it found nothing to do."""
    return db.execute("SELECT block FROM search_data WHERE id = 10").fetchone()[0]


def _phrase(shelf: Shelf, project: int, term: str) -> str:
    """Terms are word characters alone, so nothing in a query is ever syntax."""
    is_one_character = len(term) == 1 and not term.isascii()
    return f'"{shelf}{project}_{term}"' + "*" * is_one_character


def postings(
    db: sqlite3.Connection, shelf: Shelf, project: int, term: str, limit: int
) -> list[int]:
    """The newest memories that hold the term."""
    select = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?"
    return [number for (number,) in db.execute(select, (_phrase(shelf, project, term), limit))]


def holds(db: sqlite3.Connection, number: int, shelf: Shelf, project: int, term: str) -> bool:
    select = "SELECT 1 FROM search WHERE search MATCH ? AND rowid = ?"
    return bool(db.execute(select, (_phrase(shelf, project, term), number)).fetchall())


_SOME_POSTINGS = """
SELECT value, (SELECT json_group_array(rowid) FROM (
    SELECT rowid FROM search WHERE search MATCH value ORDER BY rowid DESC LIMIT ?
)) FROM json_each(?)
"""


def likely(db: sqlite3.Connection, project: int, terms: Iterable[str], limit: int) -> list[int]:
    """The notes that share the most and the rarest terms, at a cost that no store's size raises."""
    phrases = [_phrase("n", project, term) for term in dict.fromkeys(terms)][:_MOST_HOOK_TERMS]
    scores: dict[int, float] = defaultdict(float)
    common: dict[str, int] = {}  # The further back its newest postings reach, the rarer it is.
    for phrase, found in db.execute(_SOME_POSTINGS, (_RARE, json.encode(phrases).decode())):
        numbers = json.decode(found, type=list[int])
        if len(numbers) == _RARE:
            common[phrase] = numbers[-1]
        weight = math.log(2 * _RARE / max(len(numbers), 1))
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


_PASSES_THE_FILTERS = f"""
project IN (:project, {EVERYWHERE}) AND standing = :state AND state != 'forgotten'
AND (tier != 'recovery' OR EXISTS (SELECT 1 FROM standing_sources WHERE memory = number AND worked))
AND (:tiers = '[]' OR tier IN (SELECT value FROM json_each(:tiers))) AND :kind IN ('', kind)
AND (:tool || :file = '' OR EXISTS (
    SELECT 1 FROM revisions
    WHERE memory = number AND revision = m.revision AND instr(body, :file) AND instr(body, :tool)
    AND (:tool IN ('', json_extract(body, '$.tool'))
    OR instr(' ' || replace(json_extract(body, '$.command'), '/', ' ') || ' ', ' ' || :tool || ' '))
))
"""
# Work history is wordier than a note, and less often the answer.
_BY_WORDS = f"""
SELECT * FROM (
    SELECT number, -bm25(search, 1.5, 1) * iif(tier = 'work', 0.8, 1) AS score
    FROM search CROSS JOIN dated_memories AS m ON number = search.rowid
    WHERE search MATCH :match AND (:state IN ('active', 'expired') OR +search.rowid IN (
        SELECT number FROM memories WHERE project IN (:project, {EVERYWHERE}) AND state = :state
    )) AND {_PASSES_THE_FILTERS} ORDER BY search.rowid DESC LIMIT :scored
) ORDER BY score DESC, number DESC LIMIT :limit
"""
_BY_MEANING = f"""
SELECT number FROM json_each(:alike) AS alike CROSS JOIN dated_memories AS m ON number = alike.value
WHERE {_PASSES_THE_FILTERS} AND (tier, kind) != ('candidate', 'skill') ORDER BY alike.key
"""
_RANKED = 200
_NEIGHBOURS = {-2: 0.25, -1: 0.5, 1: 0.3, 2: 0.2}
_MEANING = 0.4  # What the nearest in meaning gains, as a share of the best score by words.


def find(
    db: sqlite3.Connection, project: int, search: Search, alike: Sequence[int]
) -> list[Memory]:
    """The memories that pass the filters, best first. `alike` are those nearest in meaning."""
    filters = {
        "project": project,
        "tiers": json.encode(search.tiers).decode(),
        "limit": max(search.limit, _RANKED),
        **{name: getattr(search, name) for name in ("state", "kind", "tool", "file")},
    }

    def by_words(*shelves: Shelf) -> dict[int, float]:
        found: dict[int, float] = {}
        queries = _queries(db, project, search.query, [s for s in shelves if _may_hold(s, search)])
        for match, scored in zip(queries, (-1, _MOST_SCORED), strict=False):
            if match and len(found) < search.limit:
                found |= db.execute(_BY_WORDS, filters | {"match": match, "scored": scored})
        return found

    own = by_words("n", "f", "w")
    # What was said just before and after a match is about the same thing, as a rule.
    scores = dict(own)
    for step, share in _NEIGHBOURS.items():
        for number in own.keys() & {each - step for each in own}:
            scores[number] += share * own[number + step]
    best = max(scores.values(), default=1)
    nearest = db.execute(_BY_MEANING, filters | {"alike": json.encode(alike).decode()})
    for rank, (number,) in enumerate(nearest):
        scores[number] = scores.get(number, 0) + best * _MEANING * 10 / (10 + rank)
    ranked = sorted(scores, key=lambda number: -scores[number])[: search.limit]
    found = loading.load(db, [(number,) for number in ranked])
    # There are thousands of absorbed texts, so they vie only with the work behind the last note.
    kept = max((at + 1 for at, m in enumerate(found) if shelf_of(m.tier, m.body) != "w"), default=0)
    if kept == search.limit or not _may_hold("d", search):
        return found
    rest = {number: scores[number] for number in ranked[kept:]} | by_words("d")
    behind = sorted(rest, key=lambda number: -rest[number])[: search.limit - kept]
    return found[:kept] + loading.load(db, [(number,) for number in behind])


# For each tier and kind, the index has those that never expire in order.
_NEWEST = f"""
SELECT number FROM (
    SELECT number FROM dated_memories AS m WHERE state = :state AND expires_at IS NULL
    AND tier IN (SELECT value FROM json_each(:each_tier))
    AND kind IN (SELECT value FROM json_each(:each_kind))
    AND number < :before AND {_PASSES_THE_FILTERS} ORDER BY number DESC LIMIT :limit
) UNION ALL SELECT number FROM dated_memories AS m
WHERE expires_at IS NOT NULL AND +number < :before AND {_PASSES_THE_FILTERS}
ORDER BY number DESC LIMIT :limit
"""


def newest(db: sqlite3.Connection, project: int, ask: ListMemories, limit: int) -> list[int]:
    """The numbers of those that pass the filters."""
    lists = {
        "tiers": ask.tiers,
        "each_tier": ask.tiers or get_args(Tier),
        "each_kind": [ask.kind] if ask.kind else get_args(Kind),
    }
    values = {name: json.encode(each).decode() for name, each in lists.items()}
    values |= {"state": ask.state, "kind": ask.kind, "tool": "", "file": ""}
    bounds = {"project": project, "before": ask.before or sys.maxsize, "limit": limit}
    return [number for (number,) in db.execute(_NEWEST, values | bounds)]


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


_SIZES = """
SELECT value, (SELECT count(*) FROM (SELECT 1 FROM search WHERE search MATCH value LIMIT ?))
FROM json_each(?)
"""


def _queries(
    db: sqlite3.Connection, project: int, query: str, shelves: Sequence[Shelf]
) -> list[str]:
    """First without the terms that are in thousands of memories, which are slow and say little."""
    words = words_of(query[:_LONGEST_QUERY])
    terms = [t for word in words for t in (word.term, *word.parts) if len(t) > 1 or t.isascii()]
    terms = list(dict.fromkeys(terms or [word.term for word in words]))[:_MOST_QUERY_TERMS]
    phrases = [
        _phrase(shelf, each, term)
        for each in memories.projects_to_read(db, project)
        for term in terms
        for shelf in shelves
    ]
    sizes = dict(db.execute(_SIZES, (_COMMON, json.encode(phrases).decode())))
    rarer = [phrase for phrase, size in sizes.items() if 0 < size < _COMMON]
    everything = [phrase for phrase, size in sizes.items() if size]
    return list(dict.fromkeys(" OR ".join(phrases) for phrases in (rarer, everything)))
