"""Retrieval answers questions about memory. It writes nothing."""

import math
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import assert_never

from msgspec import msgpack

from ...protocol.errors import HardwonError
from ...protocol.events import Event, Place, Prompted
from ...protocol.memory import Author, Memory
from ...protocol.messages import (
    Nearest,
    Recall,
    Search,
    ToRetrieval,
    Why,
)
from ...protocol.packs import Pack
from ...storage import ranking
from ...storage.database import Database
from ..runtime.inbox import Inbox, Reply
from ..runtime.reference import Reference
from . import meaning
from .recall import question_of, recall
from .staleness import checked
from .withdrawn import without_echoes

_decoder: msgpack.Decoder[Recall | ToRetrieval] = msgpack.Decoder(Recall | ToRetrieval)

# The encoder gets this long. Then the words alone decide.
_MEANING_FOR_A_HOOK_S, _MEANING_FOR_A_SEARCH_S = 0.25, 2


@dataclass
class Retrieval:
    db: Database
    encoder: Reference | None
    budget: int
    now: Callable[[], float]

    async def run(self, inbox: Inbox) -> None:
        await inbox.serve(_decoder, self._handle)

    async def _handle(self, message: Recall | ToRetrieval, reply: Reply) -> None:
        match message:
            case Recall():
                await reply(await self._recall(message))
            case ToRetrieval(request=Why(text=text)) if text:
                trial = Event(
                    at=self.now(),
                    host="",
                    conversation="",
                    place=message.place,
                    cwd="/",
                    activity=Prompted(text=text),
                )
                await reply(await self._recall(Recall(events=[trial], context_lasts_s=math.inf)))
            case ToRetrieval(request=Search() as request):
                await reply(await self._search(message.place, request, message.by))
            case ToRetrieval():
                from .questions import answer  # Here, to keep a fresh supervisor small.

                await reply(await self.db.scan(lambda db: answer(db, message, self.now())))
            case _:
                assert_never(message)

    async def _recall(self, request: Recall) -> Pack:
        event = request.events[-1]
        nearest: list[tuple[int, float]] = []
        if self.encoder and (question := await self.db.scan(lambda db: question_of(db, event))):
            ask = Nearest(project=event.place.project, text=question, notes_only=True, limit=5)
            nearest = await self._nearest(ask, _MEANING_FOR_A_HOOK_S)
        alike = meaning.bonuses(nearest)
        return await self.db.scan(lambda db: recall(db, request, alike, self.budget, self.now()))

    async def _search(self, place: Place, request: Search, by: Author) -> list[Memory]:
        ask = Nearest(project=place.project, text=request.query, notes_only=False, limit=200)
        nearest = await self._nearest(ask, _MEANING_FOR_A_SEARCH_S)

        def find(db: sqlite3.Connection) -> list[Memory]:
            found = ranking.find(db, place.project, request, meaning.ranked(nearest))
            if by != "person":
                found = without_echoes(db, place.project, found)
            return [checked(memory, place.checkout) for memory in found]

        return await self.db.scan(find)

    async def _nearest(self, ask: Nearest, limit_s: float) -> list[tuple[int, float]]:
        if self.encoder and self.encoder.is_connected:
            with suppress(HardwonError):
                return await self.encoder.ask(ask, list[tuple[int, float]], limit_s)
        return []
