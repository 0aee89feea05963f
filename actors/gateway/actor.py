"""The gateway owns the outside socket: it records what hooks send, and replies with a pack."""

import os
from dataclasses import dataclass
from typing import assert_never

import trio
from msgspec import Raw, msgpack

from ...protocol.messages import PROBE, Backlog, Command, Hook, Stop, Wake
from ..runtime.feed import Feed
from ..runtime.inbox import Inbox, Reply
from ..runtime.lifetime import Lifetime
from ..runtime.reference import Reference
from . import news, readings
from .checkpoint import Checkpoint
from .commands import Router
from .courier import Courier
from .recorder import Recorded, Recorder
from .retention import expire_events
from .spool_reader import SpoolReader

Message = Hook | Command | Backlog | Stop

_decoder: msgpack.Decoder[Message] = msgpack.Decoder(Message)


@dataclass
class Gateway:
    recorder: Recorder
    router: Router
    checkpoint: Checkpoint
    courier: Courier
    capture: Reference
    feed: Feed
    lifetime: Lifetime
    keep_events_days: int

    async def run(self, inbox: Inbox) -> None:
        spool = SpoolReader(self.recorder, self.feed, self._announce, inbox.hang_limit_s)

        async def handle(message: Message, reply: Reply) -> None:
            self.lifetime.note_activity()
            if isinstance(message, Hook) and (
                denial := await self.checkpoint.denial(message, spool.drain)
            ):
                await reply(Raw(denial))
            else:
                await self._handle(message, reply)
            # Hooks spool without a word, and watching the folder would keep an idle process busy.
            spool.wake()
            self.lifetime.first_request.set()

        await self.recorder.pauses.restore()
        self.capture.tell(Wake())  # A crash may have come between a commit and its wake.
        async with trio.open_nursery() as nursery:
            nursery.start_soon(spool.run)
            if self.keep_events_days:
                nursery.start_soon(self._expire_events)
            await inbox.serve(_decoder, handle)

    async def _expire_events(self) -> None:
        await self.lifetime.first_request.wait()
        await expire_events(self.recorder.db, self.keep_events_days, self.feed.now)

    async def _handle(self, message: Message, reply: Reply) -> None:
        match message:
            case Hook():
                await self._on_hook(message, reply)
            case Command():
                await reply(await self.router.answer(message))
            case Backlog():
                await reply(await self.router.forward("notifier", message))
            case Stop():
                await reply(os.getpid())
                self.lifetime.stop()
            case _:
                assert_never(message)

    async def _on_hook(self, hook: Hook, reply: Reply) -> None:
        if hook.payload.startswith(PROBE):
            return await reply(Raw(hook.payload))
        recorded = await self.recorder.record(hook)
        events, bridge = [each.event for each in recorded], self.recorder.bridges.get(hook.host)
        pack = (
            await self.courier.deliver(hook, bridge, events, reply) if events and bridge else None
        )
        await reply(Raw(bridge.reply(hook.event, "") if bridge else b""))  # Ignored after a pack.
        self._announce(recorded)
        for event in (each.event for each in recorded if each.is_new):
            await readings.note_shell_readings(self.recorder.db, event)
        for item in news.of_pack(events[-1], pack) if pack else ():
            self.feed.post(item)
        return None

    def _announce(self, recorded: list[Recorded]) -> None:
        for event in (each.event for each in recorded if each.is_new):
            self.feed.post(news.of_event(event))
            self.capture.tell(Wake())
