"""The gateway owns the outside socket: it records what hooks send, and routes commands."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import assert_never
from weakref import WeakValueDictionary

import trio
from msgspec import DecodeError, Raw, msgpack

from ...protocol.errors import HardwonError
from ...protocol.events import Event, Place, Ran
from ...protocol.messages import (
    ActorName,
    AddNotes,
    Approve,
    Backlog,
    Card,
    Command,
    GetStatus,
    Hook,
    Recall,
    Status,
    Stop,
    ToCurator,
    ToRetrieval,
    Wake,
)
from ...storage import showings
from ...storage.database import Database
from ...storage.status import count_status
from ..runtime.feed import Feed
from ..runtime.inbox import Inbox, Reply
from ..runtime.lifetime import Lifetime
from ..runtime.reference import Reference
from ..shell.located import locate
from . import news
from .recorder import Recorder

Message = Hook | Command | Backlog | Stop

_decoder: msgpack.Decoder[Message] = msgpack.Decoder(Message)

_RECALL_LIMIT_S = 0.5
_REPLY_MARGIN_S = 0.05  # For the reply to reach a client that is about to give up.


@dataclass
class Gateway:
    db: Database
    recorder: Recorder
    peers: dict[ActorName, Reference]
    feed: Feed
    lifetime: Lifetime
    troubles: Callable[[], dict[ActorName, str]]
    _hang_limit_s: float = field(init=False)
    _look_at_spool: trio.Event = field(default_factory=trio.Event)
    _readers: WeakValueDictionary[tuple[str, str], trio.Lock] = field(
        default_factory=WeakValueDictionary[tuple[str, str], trio.Lock]
    )

    async def run(self, inbox: Inbox) -> None:
        self._hang_limit_s = inbox.hang_limit_s
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._drain_spool)
            await inbox.serve(_decoder, self._handle)

    async def _handle(self, message: Message, reply: Reply) -> None:
        self.lifetime.note_activity()
        match message:
            case Hook():
                await self._on_hook(message, reply)
            case Command():
                await reply(await self._on_command(message))
            case Backlog():
                await reply(await self._forward("notifier", message))
            case Stop():
                await reply(os.getpid())
                self.lifetime.stop()
            case _:
                assert_never(message)
        # Hooks spool without a word, and watching the folder would keep an idle process busy.
        self._look_at_spool.set()

    async def _on_hook(self, hook: Hook, reply: Reply) -> None:
        recorded = await self.recorder.record(hook)
        failure = next((each.event for each in recorded if each.event.fault), None)
        shown = await self._offer_card(hook, failure, reply) if failure else None
        await reply(Raw(b""))  # Ignored if a card went out.
        self._announce([each.event for each in recorded if each.is_new])
        if failure and shown:
            self.feed.post(news.of_card(failure, shown))

    async def _offer_card(self, hook: Hook, failure: Event, reply: Reply) -> Card | None:
        def time_left() -> float:
            return hook.deadline_ms / 1000 - _REPLY_MARGIN_S - self.feed.now()

        recall = _recall(failure)
        # Calls of one agent can fail alike at the same moment. Only the first gets the card.
        async with self._readers.setdefault((recall.conversation, recall.agent), trio.Lock()):
            try:
                limit_s = max(min(time_left(), _RECALL_LIMIT_S), 0)
                cards = await self.peers["retrieval"].ask(recall, list[Card], limit_s)
            except HardwonError:
                return None
            if not cards or time_left() <= 0:
                return None
            await reply(Raw(self.recorder.bridges[hook.host].reply(hook.event, cards[0].text)))
            with trio.CancelScope(shield=True):
                await self.db.write([showings.record(recall, cards[0], failure.at)])
            return cards[0]

    def _announce(self, events: list[Event]) -> None:
        for event in events:
            self.feed.post(news.of_event(event))
            self.peers["capture"].tell(Wake())

    async def _on_command(self, command: Command) -> Status | Raw:
        place = await self.recorder.places.of_command(command.cwd)
        match request := command.request:
            case GetStatus():
                return await self._status(place)
            case AddNotes() | Approve():
                order = ToCurator(place=place, by_agent=command.by_agent, request=request)
                return await self._forward("curator", order)
            case _:
                return await self._forward("retrieval", ToRetrieval(place=place, request=request))

    async def _forward(self, actor: ActorName, message: object) -> Raw:
        # Give up before the gateway itself counts as hung.
        return await self.peers[actor].ask(message, Raw, self._hang_limit_s * 0.8)

    async def _status(self, place: Place) -> Status:
        # The spool is counted first: an event leaves it only once it is in the journal.
        spooled = len(self.recorder.spool.waiting())
        counts = await self.db.scan(lambda db: count_status(db, place.project))
        return Status(
            pid=os.getpid(),
            project=place.project,
            root=place.checkout,
            events=counts.events,
            memories=counts.memories,
            pending=counts.pending + spooled,
            cards=counts.cards,
            set_aside=counts.set_aside + self.recorder.spool.count_set_aside(),
            lost=self.recorder.spool.losses(),
            troubles=self.troubles(),
        )

    async def _drain_spool(self) -> None:
        self.peers["capture"].tell(Wake())  # A crash may have come between a commit and its wake.
        while True:
            self._look_at_spool = trio.Event()
            spool = self.recorder.spool
            spool.sweep(self.feed.now())
            for file in spool.waiting():
                async with self.db.retrying if spool.attempts(file) else nullcontext():
                    await self._drain(file)
            await self._look_at_spool.wait()

    async def _drain(self, file: Path) -> None:
        with trio.fail_after(self._hang_limit_s), self.recorder.spool.attempt(file) as data:
            if data is None:
                self.feed.alert("set_aside", "gateway", f"{file.stem} keeps failing")
                self.recorder.spool.redact_set_aside(file, self.recorder.redacted)
            else:
                await self._record_spooled(data)

    async def _record_spooled(self, data: bytes) -> None:
        try:
            hook = msgpack.decode(data, type=Hook)
        except (DecodeError, UnicodeError):
            self.recorder.spool.note_loss("unreadable")
            return
        self._announce([each.event for each in await self.recorder.record(hook) if each.is_new])


def _recall(failure: Event) -> Recall:
    assert isinstance(failure.activity, Ran) and failure.fault
    commands = locate(failure, failure.activity)
    return Recall(
        place=failure.place,
        conversation=failure.conversation,
        agent=failure.agent,
        fault=failure.fault,
        manners=tuple(commands[at].manner for at in failure.activity.verdict.suspects),
    )
