"""The live feed as server-sent events."""

import time
from collections.abc import Generator
from contextlib import closing, suppress

from msgspec import json
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from ....protocol.errors import HardwonError
from ....protocol.news import Card, News
from ....protocol.text import plain
from ...feed.following import follow
from ..visit import Visit

_REPLAYED_S = 600
_TONES = {"success": "good", "failure": "bad", "denial": "bad", "down": "bad", "restart": "warn"}


class _Stream(StreamingResponse):
    def __init__(self, chunks: Generator[str]) -> None:
        super().__init__(chunks, media_type="text/event-stream")
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Left to the garbage collector, the socket in it could deadlock the process.
        with closing(self._chunks):
            await super().__call__(scope, receive, send)


def feed(visit: Visit) -> Response:
    since = visit.number("since") or time.time() - _REPLAYED_S
    return _Stream(_chunks(visit, visit.client.status().project, since))


def _chunks(visit: Visit, project: int, since: float) -> Generator[str]:
    yield "retry: 1000\n\n"
    after = visit.query.get("after", "")
    with (
        suppress(HardwonError, OSError),
        closing(follow(visit.client, project, since, after)) as items,
    ):
        for news in items:
            # An empty chunk gives the server its chance to notice that the reader has left.
            yield (
                f"id: {news.cursor}\ndata: {json.encode(_row(visit, news)).decode()}\n\n"
                if news
                else ""
            )


def _row(visit: Visit, news: News) -> dict[str, object]:
    what, text, link = news.outcome or news.kind, plain(news.text), ""
    if what == "event":  # Its line begins with its kind.
        what, _, text = text.partition(" ")
    if news.kind in ("review", "memory"):
        id_, _, said = text.partition(" ")
        text = f"{id_} {visit.say(said)}"
    if news.memory:
        link = visit.link("/memory/", news.memory)
    elif news.conversation and news.seq:
        link = f"{visit.link('/conversation/', news.conversation, until=news.seq)}#e{news.seq}"
    return {
        "at": news.at,
        "kind": news.kind,
        "time": time.strftime("%H:%M:%S", time.localtime(news.at)),
        "who": news.host or news.actor or "Hardwon",
        "what": visit.say(what.rstrip(":")),
        "tone": _TONES.get(what, ""),
        "text": text,
        "link": link,
        "cards": [_card(visit, card) for card in news.cards],
    }


def _card(visit: Visit, card: Card) -> dict[str, str]:
    cost = visit.say("%(n)s characters", n=f"{card.characters:,}")
    link = visit.link("/memory/", card.memory) if card.memory else ""
    return {"text": f"{visit.say('injected')} · {plain(card.title)} · {cost}", "link": link}
