"""The gateway owns the outside socket: it records what hooks send, and replies with a pack."""

import os
from dataclasses import dataclass, field
from typing import assert_never
from weakref import WeakValueDictionary

import trio
from msgspec import Raw, msgpack

from ...protocol.errors import HardwonError
from ...protocol.events import Event, Prompted, Started, Unrecognised
from ...protocol.messages import Backlog, Command, Hook, Recall, Stop, Wake
from ...protocol.packs import Pack
from ...storage import memories, showings
from .. import triggers
from ..runtime.feed import Feed
from ..runtime.inbox import Inbox, Reply
from ..runtime.lifetime import Lifetime
from ..runtime.reference import Reference
from . import news
from .commands import Router
from .recorder import Recorded, Recorder
from .spool_reader import SpoolReader

Message = Hook | Command | Backlog | Stop

_decoder: msgpack.Decoder[Message] = msgpack.Decoder(Message)

_RECALL_LIMIT_S = 0.5
_REPLY_MARGIN_S = 0.05  # For the reply to reach a client that is about to give up.


@dataclass
class Gateway:
    recorder: Recorder
    router: Router
    retrieval: Reference
    capture: Reference
    feed: Feed
    lifetime: Lifetime
    _readers: WeakValueDictionary[tuple[str, str], trio.Lock] = field(
        default_factory=WeakValueDictionary[tuple[str, str], trio.Lock]
    )

    async def run(self, inbox: Inbox) -> None:
        spool = SpoolReader(self.recorder, self.feed, self._announce, inbox.hang_limit_s)

        async def handle(message: Message, reply: Reply) -> None:
            await self._handle(message, reply)
            # Hooks spool without a word, and watching the folder would keep an idle process busy.
            spool.wake()
            self.lifetime.first_request.set()

        self.capture.tell(Wake())  # A crash may have come between a commit and its wake.
        async with trio.open_nursery() as nursery:
            nursery.start_soon(spool.run)
            await inbox.serve(_decoder, handle)

    async def _handle(self, message: Message, reply: Reply) -> None:
        self.lifetime.note_activity()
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
        recorded = await self.recorder.record(hook)
        event = next((each.event for each in recorded if self._calls_for_recall(each.event)), None)
        pack = await self._send_pack(hook, event, reply) if event else None
        await reply(Raw(b""))  # Ignored if a pack went out.
        self._announce(recorded)
        for shown in pack.shown if event and pack else ():
            self.feed.post(news.of_card(recorded[0].event, shown))

    def _calls_for_recall(self, event: Event) -> bool:
        """Most steps do not, and those are spared the way to retrieval and back."""
        if isinstance(event.activity, Prompted):
            return bool(event.activity.text) and not event.activity.refusal
        if event.fault or isinstance(event.activity, Started | Unrecognised):
            return True
        db, project = self.recorder.db.reader, event.place.project
        return memories.has_triggers(db, project) and memories.has_triggers(
            db, project, triggers.of_work(event)
        )

    async def _send_pack(self, hook: Hook, event: Event, reply: Reply) -> Pack | None:
        def time_left() -> float:
            return hook.deadline_ms / 1000 - _REPLY_MARGIN_S - self.feed.now()

        # Calls of one agent can fail alike at the same moment. Only the first gets the card.
        async with self._readers.setdefault((event.conversation, event.agent), trio.Lock()):
            try:
                limit_s = max(min(time_left(), _RECALL_LIMIT_S), 0)
                pack = await self.retrieval.ask(Recall(event=event), Pack, limit_s)
            except HardwonError:
                return None
            if time_left() <= 0:
                return None
            bridge = self.recorder.bridges[hook.host]
            await reply(Raw(bridge.reply(hook.event, pack.text) if pack.text else b""))
            with trio.CancelScope(shield=True):
                await self.recorder.db.write(showings.record(event, pack))
            return pack

    def _announce(self, recorded: list[Recorded]) -> None:
        for event in (each.event for each in recorded if each.is_new):
            self.feed.post(news.of_event(event))
            self.capture.tell(Wake())
