"""Reading a durable queue behind a cursor: a crash repeats nothing and skips nothing."""

import sqlite3
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import NoReturn, TypeVar

import trio
from msgspec import msgpack

from ...protocol.messages import Wake
from ...storage import cursors
from ...storage.cursors import Cursor
from ...storage.database import Database
from ...storage.statements import Statement
from .attempts import MOST_ATTEMPTS, is_blameless, retry
from .feed import Feed
from .inbox import Inbox, Reply

M = TypeVar("M")

wake_decoder = msgpack.Decoder(Wake)

_BATCH = 150
_PAUSE_S = 0.03  # After catching up. A batch of many entries costs little more than one of one.


@dataclass
class Consumer:
    inbox: Inbox
    db: Database
    feed: Feed
    entries_after: Callable[[sqlite3.Connection, int, int], list[int]]
    # Of a batch of entries. They are committed with the cursor.
    effects_of: Callable[[sqlite3.Connection, Sequence[int]], list[Statement]]
    on_commit: Callable[[], None]
    exclusive: trio.Lock = field(default_factory=trio.Lock)  # Held from the read to the write.
    _woken: trio.Event = field(default_factory=trio.Event)

    async def serve(
        self, decoder: msgpack.Decoder[M], handle: Callable[[M, Reply], Awaitable[None]]
    ) -> None:
        """Follow the queue and serve the inbox. If either fails, both end."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._follow)
            await self.inbox.serve(decoder, handle)

    async def on_wake(self, _: Wake, reply: Reply) -> None:
        self._woken.set()
        await trio.sleep(_PAUSE_S)  # The sender's next wake waits, and stands for all meanwhile.
        await reply(None)

    async def _follow(self) -> NoReturn:
        while True:
            self._woken = trio.Event()
            cursor = cursors.read(self.db.reader, self.inbox.name)
            async with retry(self.db, cursor.attempts) if cursor.is_suspect else nullcontext():
                with trio.fail_after(self.inbox.hang_limit_s) as limit:
                    found = await self._advance(cursor, limit)
            if not found:
                await self._woken.wait()
            elif found < _BATCH and not cursor.is_suspect:
                await trio.sleep(_PAUSE_S)

    async def _advance(self, cursor: Cursor, limit: trio.CancelScope) -> int:
        """Returns how many entries it has passed."""
        # After a crash, go through its batch one by one, to find the entry that is to blame.
        size = 1 if cursor.is_suspect else _BATCH
        if not (batch := self.entries_after(self.db.reader, cursor.position, size)):
            return 0
        done = Cursor(position=batch[-1], suspect_until=max(cursor.suspect_until, batch[-1]))
        if cursor.attempts >= MOST_ATTEMPTS:
            await self._set_aside(batch[0], done)
            return 1
        # The attempt is counted first, because an entry may take the whole process down.
        begun = Cursor(cursor.position, cursor.attempts + (len(batch) == 1), done.suspect_until)
        await self.db.write([cursors.save(self.inbox.name, begun)])
        try:
            await self._commit(batch, done)
        except BaseException as error:
            if is_blameless(error) and not limit.cancel_called:
                with trio.CancelScope(shield=True):
                    await self.db.write([cursors.take_back_attempt(self.inbox.name, cursor)])
            raise
        return len(batch)

    async def _commit(self, batch: Sequence[int], done: Cursor) -> None:
        async with self.exclusive:
            effects = await self.db.scan(lambda db: self.effects_of(db, batch))
            await self.db.write([*effects, cursors.save(self.inbox.name, done)])
        self.on_commit()

    async def _set_aside(self, seq: int, done: Cursor) -> None:
        await self.db.write(
            [cursors.set_aside(self.inbox.name, seq), cursors.save(self.inbox.name, done)]
        )
        self.feed.alert("set_aside", self.inbox.name, f"entry {seq} failed {MOST_ATTEMPTS} times")
