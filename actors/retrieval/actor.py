"""Retrieval answers questions about memory. It writes nothing."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import assert_never

from msgspec import msgpack

from ...protocol.memory import Memory
from ...protocol.messages import Card, Dossier, ListWaiting, Recall, Search, Show, ToRetrieval
from ...storage import journal, memories, search
from ...storage.database import Database
from ..runtime.inbox import Inbox, Reply
from .recall import recall_card

_decoder: msgpack.Decoder[Recall | ToRetrieval] = msgpack.Decoder(Recall | ToRetrieval)


@dataclass
class Retrieval:
    db: Database
    now: Callable[[], float]

    async def run(self, inbox: Inbox) -> None:
        await inbox.serve(_decoder, self._handle)

    async def _handle(self, message: Recall | ToRetrieval, reply: Reply) -> None:
        match message:
            case Recall():
                card = await self.db.scan(lambda db: recall_card(db, message, self.now()))
                await reply(list[Card]([card] if card else []))
            case ToRetrieval():
                await reply(await self.db.scan(lambda db: _answer(db, message)))
            case _:
                assert_never(message)


def _answer(db: sqlite3.Connection, question: ToRetrieval) -> list[Memory] | Dossier:
    project = question.place.project
    match request := question.request:
        case Search():
            return search.find(db, project, request.query, request.limit)
        case ListWaiting():
            return memories.waiting(db, project)
        case Show():
            memory = memories.get(db, project, request.id)
            sources = memories.sources(db, memory)
            cited = next((source.events for source in sources if source.worked), ())
            events, history = journal.read(db, cited), memories.history(db, memory)
            return Dossier(memory=memory, sources=sources, events=events, history=history)
        case _:
            assert_never(request)
