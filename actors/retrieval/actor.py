"""Retrieval answers questions about memory. It writes nothing."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import assert_never

from msgspec import msgpack

from ...protocol.errors import UNKNOWN_CONVERSATION, HardwonError
from ...protocol.events import Event, Prompted
from ...protocol.memory import Memory
from ...protocol.messages import (
    Dossier,
    GetHandoff,
    ListStumbles,
    ListWaiting,
    Nearest,
    Recall,
    Search,
    Show,
    ToRetrieval,
    Why,
)
from ...protocol.packs import Pack
from ...storage import journal, memories, search, showings
from ...storage.database import Database
from ..runtime.inbox import Inbox, Reply
from ..runtime.reference import Reference
from . import meaning
from .for_starts import handoff
from .recall import question_of, recall
from .stumbles import find_stumbles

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
                await reply(await self._recall(message.event))
            case ToRetrieval(request=Why(text=text)) if text:
                trial = Event(
                    at=self.now(),
                    host="",
                    conversation="",
                    place=message.place,
                    cwd="/",
                    activity=Prompted(text=text),
                )
                await reply(await self._recall(trial))
            case ToRetrieval(request=Search() as request):
                await reply(await self._search(message.place.project, request))
            case ToRetrieval():
                await reply(await self.db.scan(lambda db: _answer(db, message)))
            case _:
                assert_never(message)

    async def _recall(self, event: Event) -> Pack:
        nearest: list[tuple[int, float]] = []
        if self.encoder and (question := await self.db.scan(lambda db: question_of(db, event))):
            ask = Nearest(project=event.place.project, text=question, notes_only=True, limit=5)
            nearest = await self._nearest(ask, _MEANING_FOR_A_HOOK_S)
        alike = meaning.bonuses(nearest)
        return await self.db.scan(lambda db: recall(db, event, alike, self.budget, self.now()))

    async def _search(self, project: int, request: Search) -> list[Memory]:
        ask = Nearest(project=project, text=request.query, notes_only=False, limit=200)
        nearest = await self._nearest(ask, _MEANING_FOR_A_SEARCH_S)
        return await self.db.scan(
            lambda db: search.find(db, project, request, meaning.ranked(nearest))
        )

    async def _nearest(self, ask: Nearest, limit_s: float) -> list[tuple[int, float]]:
        if self.encoder and self.encoder.is_connected:
            with suppress(HardwonError):
                return await self.encoder.ask(ask, list[tuple[int, float]], limit_s)
        return []


def _answer(db: sqlite3.Connection, question: ToRetrieval) -> object:
    project = question.place.project
    match request := question.request:
        case ListWaiting():
            return memories.waiting(db, project)
        case ListStumbles():
            return find_stumbles(db, project)
        case Why():
            return showings.last_pack(db, project) or Pack()
        case GetHandoff() if question.conversation:
            return handoff(db, question.conversation)
        case Show():
            memory = memories.get(db, project, request.id)
            sources = memories.sources(db, memory)
            cited = next((source.events for source in sources if source.worked), ())
            events, history = journal.read(db, cited), memories.history(db, memory)
            return Dossier(memory=memory, sources=sources, events=events, history=history)
        case _:
            raise HardwonError(UNKNOWN_CONVERSATION)
