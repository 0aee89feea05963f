"""The notifier stores the news that is no event, rings for viewers, and reads the feed to them."""

import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import assert_never

from msgspec import msgpack

from ...protocol import wire
from ...protocol.news import Backlog, News
from ...storage import news
from ...storage.database import Database
from ..runtime.inbox import Inbox, Reply

_decoder: msgpack.Decoder[News | Backlog] = msgpack.Decoder(News | Backlog)


@dataclass
class Notifier:
    db: Database
    # Never waits, and may drop. To a viewer it only means that there is more to ask for.
    publish: Callable[[bytes], Awaitable[None]]

    async def run(self, inbox: Inbox) -> None:
        await inbox.serve(_decoder, self._handle)

    async def _handle(self, message: News | Backlog, reply: Reply) -> None:
        match message:
            case News():
                if message.kind != "event":  # Those are in the journal.
                    # To fail of a full disk would only make more news that cannot be stored.
                    with suppress(sqlite3.OperationalError):
                        await self.db.write([news.add([message])])
                await self.publish(wire.encode(message))
                await reply(None)
            case Backlog():
                from .backlog import page  # Here, because few supervisors are watched.

                await reply(await self.db.scan(lambda db: page(db, message)))
            case _:
                assert_never(message)
