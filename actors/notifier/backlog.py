"""A page of the live feed: events and other news, in the order in which they were stored."""

import heapq
import re
import sqlite3

from msgspec.structs import replace

from ...protocol.errors import HardwonError
from ...protocol.news import Backlog, News, NewsPage
from ...storage import news
from ...storage.news import Position
from .. import feed_items

_PAGE = 200


def page(db: sqlite3.Connection, ask: Backlog) -> NewsPage:
    end = news.end(db, ask.until)
    # A cursor lies beyond the end if a backup was restored.
    at = Position(*map(min, _start(db, ask) or end, end))
    wanted = news.Wanted(ask.project, ask.since or 0, _PAGE)
    events = [
        (Position(event.seq, 0), feed_items.of_event(event, shown))
        for event, shown in news.events(db, wanted, at.event, end.event)
    ]
    others = news.others(db, wanted, at.news, end.news)
    found: list[News] = []
    for place, item in list(heapq.merge(events, others, key=lambda each: each[0]))[:_PAGE]:
        at = at._replace(news=place.news) if place.news else at._replace(event=place.event)
        found.append(replace(item, cursor=_cursor(at)))
    more = len(found) == _PAGE
    return NewsPage(items=found, cursor=_cursor(at if more else end), more=more)


def _cursor(position: Position) -> str:
    return f"{position.event}-{position.news}"


def _start(db: sqlite3.Connection, ask: Backlog) -> Position | None:
    if not ask.after:
        return None if ask.since is None else news.before(db, ask.since)
    if not (found := re.fullmatch(r"([0-9]{1,18})-([0-9]{1,18})", ask.after)):
        raise HardwonError("That is no cursor of the feed. Use one that an item had.")
    return Position(int(found[1]), int(found[2]))
