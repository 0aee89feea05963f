"""Each failure with a fault, and the pass that followed it. The rows hold no text.

A reader's successive failures with one fault and one pass are a stretch, and the first of them
stands for it. All is stated by the order in which things ran, so it may be written in any order
and more than once. The trigger `sum_stretches` keeps the sums by day.
"""

import sqlite3
from collections.abc import Iterable

from ..protocol.events import Event, Fault
from ..protocol.memory import EVERYWHERE
from ..protocol.packs import Pack
from .statements import Statement

TOOL_CALLS = ("command", "edit", "read", "load", "delegation")
NO_CARD, CARD_CAME_LATER, HAD_A_CARD = range(3)

Reader = tuple[str, str]  # A conversation, and a subagent of it.

_READERS = "conversation = :conversation AND agent = :agent"
_STANDS = "EXISTS (SELECT 1 FROM events WHERE seq = :seq AND NOT conflicted)"
_ITS_AGENT = "coalesce(json_extract(e.body, '$.agent'), '') = f.agent"

# One that came late, through the spool, may find its pass there already.
_NOTE = f"""
INSERT OR IGNORE INTO failures
(event, project, conversation, agent, fault, at, day, passed, passed_at)
SELECT :seq, :project, :conversation, :agent, :fault, :at,
    coalesce(date(:at, 'unixepoch', 'localtime'), ''), passed, min(passed_at)
FROM failures INDEXED BY failures_by_pass
WHERE {_READERS} AND fault = :fault AND (passed_at, passed) > (:at, :seq)
"""
# It may have been, between the time that capture read it and this commit.
_DROP_IF_CONTRADICTED = "DELETE FROM failures WHERE event = :seq AND NOT " + _STANDS
_PASS = f"""
UPDATE failures INDEXED BY failures_by_fault SET passed = :seq, passed_at = :at
WHERE {_READERS} AND fault = :fault AND at >= :since AND (at, event) < (:at, :seq)
AND (passed IS NULL OR (passed_at, passed) > (:at, :seq)) AND {_STANDS}
"""
_FIND_FIRSTS = f"""
UPDATE failures AS f SET is_first = coalesce((
    SELECT passed IS NOT f.passed FROM failures
    WHERE {_READERS} AND fault = f.fault AND (at, event) < (f.at, f.event)
    ORDER BY at DESC, event DESC LIMIT 1
), 1) WHERE {_READERS} AND fault = :fault AND at >= :since
"""
# Of an erased event, only the outcome still tells that it was a command.
_COUNT_CALLS = f"""
UPDATE failures AS f SET calls = (
    SELECT count(*) FROM events AS e INDEXED BY events_in_order
    WHERE e.conversation = f.conversation AND e.at BETWEEN f.at AND f.passed_at
    AND (e.at, seq) > (f.at, f.event) AND (e.at, seq) <= (f.passed_at, f.passed)
    AND (kind IN {TOOL_CALLS} OR outcome != 'completed') AND NOT absorbed AND {_ITS_AGENT}
) WHERE {_READERS} AND passed_at >= :since AND is_first
"""
# A card is in time if it went out with the answer to the failure. Some hosts take that only at a
# later hook, and of two calls that fail at once only one gets the card.
_ANSWERED_AT = """max(f.at, coalesce((
    SELECT json_extract(answer.body, '$.at') FROM packs AS own
    JOIN packs AS answer ON answer.event = iif(own.weighed_with, own.weighed_with, own.event)
    WHERE own.event = f.event
), 0))"""
_WAS_STILL_HELD = f"""in_context OR told = '' AND NOT EXISTS (
    SELECT 1 FROM events AS e WHERE e.conversation = f.conversation
    AND e.at BETWEEN s.at AND f.at AND kind = 'compaction' AND {_ITS_AGENT}
)"""
# A card that was in time stays so, whatever its reader is told of it afterwards.
_FIND_CARDS = f"""
UPDATE failures AS f INDEXED BY failures_by_fault SET card = coalesce((
    SELECT max(iif(s.at <= {_ANSWERED_AT}, {HAD_A_CARD}, {CARD_CAME_LATER}))
    FROM showings AS s INDEXED BY showings_by_reader WHERE {_READERS} AND form = 'card'
    AND memory IN (
        SELECT id FROM memories WHERE project IN (f.project, {EVERYWHERE}) AND fault = f.fault
    )
    AND iif(s.at < f.at, {_WAS_STILL_HELD}, s.at = f.at OR s.at < coalesce(f.passed_at, 9e999))
), {NO_CARD})
WHERE {_READERS} AND fault = coalesce(:fault, (SELECT fault FROM memories WHERE id = :memory))
AND coalesce(passed_at, 9e999) >= :since AND is_first AND card != {HAD_A_CARD}
"""


def _row(reader: Reader, **values: object) -> dict[str, object]:
    return {"conversation": reader[0], "agent": reader[1], "memory": None, "fault": None} | values


def _row_of(event: Event, fault: Fault, **values: object) -> dict[str, object]:
    facts = {"seq": event.seq, "at": event.at, "project": event.place.project, "fault": fault.key}
    return _row((event.conversation, event.agent), **facts, **values)


def note(event: Event, fault: Fault) -> list[Statement]:
    rows = [_row_of(event, fault)]
    return [Statement(_NOTE, rows), Statement(_DROP_IF_CONTRADICTED, rows)]


def note_pass(event: Event, fault: Fault, since: float) -> Statement:
    """It ends the reader's failures with that fault from `since` on."""
    return Statement(_PASS, [_row_of(event, fault, since=since)])


def regroup(faults: Iterable[tuple[tuple[Reader, str], float]]) -> list[Statement]:
    """After a reader's failures with a fault, or their passes, have changed since some time."""
    rows = [_row(reader, fault=fault, since=since) for (reader, fault), since in faults]
    return [Statement(_FIND_FIRSTS, rows), Statement(_FIND_CARDS, rows)]


def count_calls(readers: Iterable[tuple[Reader, float]]) -> Statement:
    """In each reader's stretches that ended at that time or later."""
    return Statement(_COUNT_CALLS, [_row(reader, since=since) for reader, since in readers])


def has_passed_since(db: sqlite3.Connection, reader: Reader, since: float) -> bool:
    select = f"SELECT 1 FROM failures WHERE {_READERS} AND passed_at >= :since LIMIT 1"
    return bool(db.execute(select, _row(reader, since=since)).fetchall())


def note_answer(event: Event, answered: Iterable[Event], pack: Pack) -> Statement:
    """Capture may have read a failure before its card went out, or before that was written down."""
    reader = event.conversation, event.agent
    rows = [_row(reader, fault=e.fault.key, since=e.at) for e in answered if e.fault]
    rows += [_row(reader, memory=s.memory, since=event.at) for s in pack.shown if s.memory]
    return Statement(_FIND_CARDS, rows)


def take_back(db: sqlite3.Connection, conversation: str, seq: int) -> list[Statement]:
    """A call that another report contradicts is no failure and no pass."""
    touched = db.execute(
        "SELECT agent, fault, min(at) FROM failures WHERE conversation = ?"
        " AND ? IN (event, passed) GROUP BY agent, fault",
        (conversation, seq),
    ).fetchall()
    rows = [(conversation, seq)] if touched else []
    reopen = "UPDATE failures SET passed = NULL, passed_at = NULL, calls = NULL"
    return [
        Statement(f"{reopen} WHERE conversation = ? AND passed = ?", rows),
        # First out of the sums, which a row that merely expires does not leave.
        Statement("UPDATE failures SET is_first = 0 WHERE conversation = ? AND event = ?", rows),
        Statement("DELETE FROM failures WHERE conversation = ? AND event = ?", rows),
        *regroup((((conversation, agent), fault), at) for agent, fault, at in touched),
        count_calls(((conversation, agent), at) for agent, _, at in touched),
    ]
