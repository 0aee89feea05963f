"""The notifier publishes the live feed, and keeps its end for readers who missed some of it."""

from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import assert_never

from msgspec import msgpack, structs

from ..protocol import wire
from ..protocol.messages import Backlog, News
from .runtime.inbox import Inbox, Reply

_decoder: msgpack.Decoder[News | Backlog] = msgpack.Decoder(News | Backlog)

_KEPT = 500


@dataclass
class Notifier:
    publish: Callable[[bytes], Awaitable[None]]  # Never waits: a stalled reader only misses items.
    now: Callable[[], float]
    _recent: deque[News] = field(default_factory=lambda: deque[News](maxlen=_KEPT))

    async def run(self, inbox: Inbox) -> None:
        await inbox.serve(_decoder, self._handle)

    async def _handle(self, message: News | Backlog, reply: Reply) -> None:
        match message:
            case News():
                await self._on_news(message)
                await reply(None)
            case Backlog():
                await reply([news for news in self._recent if news.number > message.after])
            case _:
                assert_never(message)

    async def _on_news(self, news: News) -> None:
        last = self._recent[-1].number if self._recent else 0
        # Numbers are microseconds, so that they go on rising after a restart.
        news = structs.replace(news, number=max(last + 1, int(self.now() * 1e6)), follows=last)
        self._recent.append(news)
        await self.publish(wire.encode(news))
