"""The gateway owns the outside socket: it records what hooks send, and replies with a pack."""

import os
from dataclasses import dataclass, field
from typing import assert_never
from weakref import WeakValueDictionary

import trio
from msgspec import Raw, msgpack

from ...protocol.errors import HardwonError
from ...protocol.events import Delegated, Edited, Event, Prompted, Ran, Read, Started, Unrecognised
from ...protocol.messages import Backlog, Command, Hook, Recall, Stop, Wake
from ...protocol.packs import Pack
from ...storage import memories, showings
from .. import triggers
from ..runtime.feed import Feed
from ..runtime.inbox import Inbox, Reply
from ..runtime.lifetime import Lifetime
from ..runtime.reference import Reference
from . import news
from .checkpoint import Checkpoint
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
    checkpoint: Checkpoint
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

        self.capture.tell(Wake())  # A crash may have come between a commit and its wake.
        async with trio.open_nursery() as nursery:
            nursery.start_soon(spool.run)
            await inbox.serve(_decoder, handle)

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
        recorded = await self.recorder.record(hook)
        last = recorded[-1].event if recorded else None  # The others came before this hook.
        asks = last is not None and self._calls_for_recall(last)
        pack = None
        if last and (asks or self._may_have_notices(last)):
            pack = await self._send_pack(hook, last, reply, asks)
        await reply(Raw(b""))  # Ignored if a pack went out.
        self._announce(recorded)
        for item in news.of_pack(last, pack) if last and pack else ():
            self.feed.post(item)

    def _may_have_notices(self, event: Event) -> bool:
        """At the other events a host takes no context, or takes it for an order to go on."""
        activity = event.activity
        is_prompt = isinstance(activity, Prompted) and not activity.refusal
        is_heard = is_prompt or isinstance(activity, Ran | Edited | Read | Delegated)
        return is_heard and bool(showings.untold(self.recorder.db.reader, event))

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

    async def _send_pack(self, hook: Hook, event: Event, reply: Reply, asks: bool) -> Pack | None:
        def time_left() -> float:
            return hook.deadline_ms / 1000 - _REPLY_MARGIN_S - self.feed.now()

        # Calls of one agent can fail alike at the same moment. Only the first gets the card.
        async with self._readers.setdefault((event.conversation, event.agent), trio.Lock()):
            try:
                limit_s = max(min(time_left(), _RECALL_LIMIT_S), 0)
                pack = await self.retrieval.ask(Recall(event=event), Pack, limit_s)
            except HardwonError:
                return None
            if time_left() <= 0 or not (asks or pack.text):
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
