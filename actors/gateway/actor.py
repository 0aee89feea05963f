"""The gateway owns the outside socket: it records what hooks send, and replies with a pack."""

import os
from dataclasses import dataclass, field
from typing import assert_never

import trio
from msgspec import Raw, msgpack

from ...protocol.exchange import Exchange
from ...protocol.insight import GetOverview, ListConversations
from ...protocol.messages import PROBE, Command, Hook, Replay, Stop, Wake
from ...protocol.news import Backlog
from .. import feed_items
from ..runtime.feed import Feed
from ..runtime.inbox import Inbox, Reply
from ..runtime.lifetime import Lifetime
from ..runtime.reference import Reference
from . import readings
from .commands import Router
from .courier import Courier
from .guard_check import GuardCheck
from .recorder import Recorded, Recorder
from .retention import expire_events
from .spool_reader import SpoolReader
from .timings import Timings
from .viewers import Viewers

Message = Hook | Command | Backlog | Exchange | Stop

_decoder: msgpack.Decoder[Message] = msgpack.Decoder(Message)


@dataclass
class Gateway:
    recorder: Recorder
    router: Router
    guard_check: GuardCheck
    courier: Courier
    capture: Reference
    feed: Feed
    lifetime: Lifetime
    keep_events_days: int
    timings: Timings = field(init=False)
    viewers: Viewers = field(init=False)

    def __post_init__(self) -> None:
        self.timings = Timings(self.recorder.db, self.feed.now)
        self.viewers = Viewers(self.recorder)

    async def run(self, inbox: Inbox) -> None:
        spool = SpoolReader(self.recorder, self.feed, self._announce, inbox.hang_limit_s)

        async def handle(message: Message, reply: Reply) -> None:
            is_routine = isinstance(message, Exchange) and message.in_background
            if not (is_routine or isinstance(message, Backlog)):  # They are no reason to stay.
                self.lifetime.note_activity()
            if isinstance(message, Hook) and (
                denial := await self.guard_check.denial(message, spool.drain)
            ):
                await reply(Raw(denial))
            else:
                await self._handle(message, reply)
            # Hooks spool without a word, and watching the folder would keep an idle process busy.
            spool.wake()
            self.lifetime.first_request.set()

        await self.recorder.pauses.restore()
        self.capture.tell(Wake())  # A crash may have come between a commit and its wake.
        try:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(spool.run)
                if self.keep_events_days:
                    nursery.start_soon(self._expire_events)
                await inbox.serve(_decoder, handle)
        finally:
            await self.timings.save()

    async def _expire_events(self) -> None:
        await self.lifetime.first_request.wait()
        await expire_events(self.recorder.db, self.keep_events_days, self.feed.now)

    async def _handle(self, message: Message, reply: Reply) -> None:
        match message:
            case Hook():
                await self._on_hook(message, reply)
            case Command():
                await self.courier.catch_up()
                if isinstance(message.request, GetOverview | ListConversations | Replay):
                    await self.timings.save()
                await reply(await self.router.answer(message))
            case Backlog():
                await reply(
                    await self.router.forward("notifier", await self.viewers.admit(message))
                )
            case Exchange():
                await reply(await self.router.forward("curator", message))
            case Stop():
                await reply(os.getpid())
                self.lifetime.stop()
            case _:
                assert_never(message)

    async def _on_hook(self, hook: Hook, reply: Reply) -> None:
        if hook.payload.startswith(PROBE):
            return await reply(Raw(hook.payload))
        with self.viewers.held_back():
            recorded = await self.recorder.record(hook)
            bridge = self.recorder.bridges.get(hook.host)
            if not (recorded and bridge):
                return await reply(Raw(bridge.reply(hook.event, "") if bridge else b""))

            async def timed_reply(value: object) -> None:
                await reply(value)
                self.timings.note(recorded[-1].event.place.project, hook.at_ms / 1000)

            await self.courier.deliver(hook, bridge, recorded, timed_reply)
        self._announce(recorded)
        for event in (each.event for each in recorded if each.is_new):
            await readings.note_shell_readings(self.recorder.db, event)
        return await self.timings.save_if_due()

    def _announce(self, recorded: list[Recorded]) -> None:
        """Also of a repeated event, whose pack may hold news."""
        for each in recorded[-1:]:
            self.feed.post(feed_items.of_event(each.event, ()))
        if any(each.is_new for each in recorded):
            self.capture.tell(Wake())
