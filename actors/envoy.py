"""The envoy has each project synced when the scheduler says so, by a process of its own.

So the supervisor never waits for the network, and holds no client of any target.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import trio
from msgspec import msgpack

from ..protocol.messages import Advance, Wait
from ..storage import outbox, switches
from ..storage.database import Database
from .runtime.children import open_child
from .runtime.inbox import Inbox, Reply

_decoder = msgpack.Decoder(Advance)

_LOOK_AGAIN_S = 0.5
_LONGEST_SYNC_S = 900  # The next goes on from where this one was.
_MOST_AT_ONCE = 2


@dataclass
class _Sync:
    newest_entry: int  # Of the outbox, when it began.
    outcome: str = ""


@dataclass
class Envoy:
    db: Database
    command: Sequence[bytes]
    interval_s: float
    now: Callable[[], float]
    _syncs: dict[int, _Sync] = field(default_factory=dict[int, _Sync])
    _room: trio.CapacityLimiter = field(default_factory=lambda: trio.CapacityLimiter(_MOST_AT_ONCE))

    async def run(self, inbox: Inbox) -> None:
        async def handle(message: Advance, reply: Reply) -> None:
            await reply(self._advance(message.project, nursery))

        async with trio.open_nursery() as nursery:
            await inbox.serve(_decoder, handle)

    def _advance(self, project: int, nursery: trio.Nursery) -> Wait | None:
        newest, sync = outbox.newest_entries(self.db.reader).get(project), self._syncs.get(project)
        if sync and sync.outcome:
            del self._syncs[project]
            if newest is not None and newest <= sync.newest_entry:
                return Wait(sync.outcome, self.now() + self.interval_s)
        if project not in self._syncs:
            if newest is None:
                return None
            if switches.is_paused(self.db.reader, project):
                return Wait("Hardwon is off in this project", self.now() + self.interval_s)
            self._syncs[project] = _Sync(newest)
            nursery.start_soon(self._sync, project, self._syncs[project])
        return Wait("syncing", self.now() + _LOOK_AGAIN_S)

    async def _sync(self, project: int, sync: _Sync) -> None:
        status = None
        async with self._room:
            with trio.move_on_after(_LONGEST_SYNC_S):
                async with open_child([*self.command, str(project)]) as child:
                    status = await child.wait()
        sync.outcome = "waiting for the next sync" if status == 0 else "the last sync failed"
