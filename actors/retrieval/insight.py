"""The console's questions: figures over time, lists, and the reasons of each step."""

import bisect
import math
import sqlite3
from datetime import date, datetime, time, timedelta
from itertools import accumulate
from typing import assert_never

from ...protocol.events import Erased, Place, Prompted
from ...protocol.insight import (
    Cause,
    Conversation,
    Day,
    GetOverview,
    Insight,
    ListAppearances,
    ListConversations,
    ListMemories,
    MemoryPage,
    Overview,
    ShowConversation,
    Step,
    Timeline,
)
from ...storage import insight, listing, loading, memories, proposals
from ..triggers import always_calls_for_recall
from .staleness import checked

_MOST_ROWS, _MOST_DAYS = 1_000, 3_660

_SILENCES: dict[Cause, str] = {
    "": "",
    "passing": "Nothing was looked up: it is no prompt, start or fault, and no note is tied to it.",
    "absorbed": "It was read from a transcript afterwards.",
    "spooled": "The supervisor could not be reached, so it was recorded afterwards.",
    "erased": "It was forgotten, or has expired.",
    "late": "Retrieval did not answer while the hook could wait.",
    "waiting": "The host takes no text at this step, and no later step has carried it.",
    "carried": "The host could take no text yet, so it was weighed with a later step.",
    "no match": "No memory matched.",
    "held": "All that matched was held back.",
    "not kept": "No reason is on record: it is older than the record, or that was erased.",
}


def answer(db: sqlite3.Connection, place: Place, request: Insight, now: float) -> object:
    project = place.project
    match request:
        case GetOverview():
            return _overview(db, project, _within(request.days, _MOST_DAYS), now)
        case ListMemories():
            return _memories(db, place, request)
        case ListAppearances():
            memories.require(db, project, request.id)
            return insight.appearances(db, project, request.id, _within(request.limit))
        case ListConversations():
            found = insight.conversations(
                db, project, request.before or math.inf, _within(request.limit)
            )
            return [_conversation(db, project, *each) for each in found]
        case ShowConversation():
            limit = _within(request.limit)
            entries = insight.entries(db, project, request, limit + 1)
            earlier = entries[limit].event.seq if entries[limit:] else 0
            return Timeline(steps=list(map(_step, reversed(entries[:limit]))), earlier=earlier)
        case _:
            assert_never(request)


def _within(number: int, most: int = _MOST_ROWS) -> int:
    return max(1, min(number, most))


def _overview(db: sqlite3.Connection, project: int, days: int, now: float) -> Overview:
    dates = [date.fromtimestamp(now) - timedelta(back) for back in reversed(range(days))]
    starts = {str(each): datetime.combine(each, time()).timestamp() for each in dates}
    first = str(dates[0])
    figures = insight.figures_by_day(db, project, first)
    tokens = insight.tokens_by_day(db, project, starts[first])
    timings = insight.timings_by_day(db, project, first)
    return Overview(
        days=[
            Day(
                at=at,
                **figures.get(day, {}),
                tokens=tokens.get(day, 0),
                median_ms=_percentile(timings.get(day, {}), 0.5),
                slow_ms=_percentile(timings.get(day, {}), 0.95),
            )
            for day, at in starts.items()
        ],
        last_event_at=insight.last_event_by_host(db, project),
        waiting=memories.count_waiting(db, project)
        + len(proposals.in_state(db, project, "waiting")),
    )


def _percentile(hooks_by_ms: dict[int, int], share: float) -> float | None:
    if not (so_far := list(accumulate(hooks_by_ms.values()))):
        return None
    return list(hooks_by_ms)[bisect.bisect_left(so_far, share * so_far[-1])]


def _memories(db: sqlite3.Connection, place: Place, request: ListMemories) -> MemoryPage:
    limit = _within(request.limit)
    numbers = listing.newest(db, place.project, request, limit + 1)
    found = loading.load(db, [(number,) for number in numbers[:limit]])
    return MemoryPage(
        memories=[checked(memory, place.checkout) for memory in found],
        before=numbers[limit - 1] if numbers[limit:] else 0,
    )


def _conversation(
    db: sqlite3.Connection, project: int, id_: str, last_at: float, events: int
) -> Conversation:
    first = insight.opening(db, project, id_)
    is_prompt = first and isinstance(first.activity, Prompted)
    opening = first.gist.removeprefix("prompt: " if is_prompt else "") if first else ""
    host = id_.partition(":")[0]
    return Conversation(id=id_, host=host, last_at=last_at, events=events, opening=opening)


def _step(entry: insight.Entry) -> Step:
    cause = _cause(entry)
    return Step(
        event=entry.event,
        pack=entry.pack,
        silence=_SILENCES[cause],
        cause=cause,
        weighed_with=entry.weighed_with,
    )


def _cause(entry: insight.Entry) -> Cause:
    if pack := entry.pack:
        return "" if pack.shown else "held" if pack.held else "no match"
    if isinstance(entry.event.activity, Erased):
        return "erased"
    if entry.fate in ("waiting", "carried", "late"):
        return entry.fate
    if entry.event.batch:
        return "absorbed"
    if entry.was_spooled:
        return "spooled"
    return "not kept" if entry.fate or always_calls_for_recall(entry.event) else "passing"
