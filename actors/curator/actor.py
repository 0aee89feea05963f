"""The curator is the only writer of memories: from capture's findings, and on command."""

import sqlite3
from dataclasses import dataclass, field
from functools import partial
from typing import assert_never

import trio
from msgspec import msgpack

from ...protocol.errors import HardwonError
from ...protocol.events import Place
from ...protocol.findings import Learned, Missed
from ...protocol.memory import UNREPEATABLE, Draft, Memory, Origin, Source
from ...protocol.messages import AddNotes, Approve, MergeIndex, News, NotesAdded, ToCurator, Wake
from ...storage import curation, findings, memories, search
from ...storage.database import Database, Statement
from ..privacy.redactor import Redactor
from ..runtime.consumer import Consumer
from ..runtime.feed import Feed
from ..runtime.inbox import Inbox, Reply
from ..runtime.reference import Reference
from .notes import draft_of

Message = Wake | MergeIndex | ToCurator

_decoder: msgpack.Decoder[Message] = msgpack.Decoder(Message)


@dataclass
class Curator:
    db: Database
    redactor: Redactor
    scheduler: Reference
    feed: Feed
    _unannounced: list[Learned] = field(default_factory=list[Learned])

    async def run(self, inbox: Inbox) -> None:
        consumer = Consumer(
            inbox, self.db, self.feed, findings.after, self._effects, self._announce
        )

        async def handle(message: Message, reply: Reply) -> None:
            if isinstance(message, Wake):
                await consumer.on_wake(message, reply)
            elif isinstance(message, MergeIndex):
                await reply(await self._merge_index())
            else:
                await reply(await self._on_command(message))
                self.scheduler.tell(Wake())

        await consumer.serve(_decoder, handle)

    def _effects(self, db: sqlite3.Connection, seq: int) -> list[Statement]:
        match finding := findings.read(db, seq):
            case Learned():
                self._unannounced += [finding] * (finding.draft.tier != "work")
                return curation.add(finding.project, [finding.draft])
            case Missed():
                return [
                    curation.add_sources(finding.project, [(finding.fingerprint, finding.source)])
                ]
            case _:
                assert_never(finding)

    def _announce(self) -> None:
        self.scheduler.tell(Wake())
        for found in self._unannounced:
            id_ = memories.id_of(self.db.reader, found.project, found.draft.fingerprint)
            text = f"{id_} {found.draft.tier}: {found.draft.body.title}"
            self.feed.post(
                News(
                    at=self.feed.now(), kind="memory", project=found.project, memory=id_, text=text
                )
            )
        self._unannounced.clear()

    async def _merge_index(self) -> bool:
        """Returns whether that should be done again."""
        before = search.structure(self.db.reader)
        await self.db.write([search.merge_some()])
        return search.structure(self.db.reader) != before

    async def _on_command(self, command: ToCurator) -> NotesAdded | Memory:
        match command.request:
            case AddNotes():
                return await self._add_notes(command.request, command.place, command.by_agent)
            case Approve():
                return await self._approve(command.request.id, command.place, command.by_agent)
            case _:
                assert_never(command.request)

    async def _add_notes(self, request: AddNotes, place: Place, by_agent: bool) -> NotesAdded:
        origin: Origin = "agent" if by_agent else "import" if request.file else "person"
        (label,) = self.redactor.redact(f"{origin} {request.file}".strip())
        source = Source(
            label=label, evidence="model_reported" if by_agent else "reported", at=self.feed.now()
        )
        draft = partial(draft_of, source=source, origin=origin, place=place, redactor=self.redactor)

        def prepare() -> tuple[list[Draft], list[Statement]]:
            drafts = list(map(draft, request.notes))
            return drafts, curation.add(place.project, drafts)

        drafts, statements = await trio.to_thread.run_sync(prepare, abandon_on_cancel=True)
        await self.db.write(statements)
        pairs = list(zip(request.notes, drafts, strict=True))
        return NotesAdded(
            ids={
                n.key: memories.id_of(self.db.reader, place.project, d.fingerprint)
                for n, d in pairs
            },
            without_signature=[note.key for note, draft in pairs if note.error and not draft.fault],
        )

    async def _approve(self, id_: str, place: Place, by_agent: bool) -> Memory:
        if by_agent:
            raise HardwonError("Only a person can approve. Run this in a terminal of your own.")
        memory = memories.get(self.db.reader, place.project, id_)
        if memory.hold in UNREPEATABLE:
            raise HardwonError(
                f"{id_} is made of {memory.hold}, which no agent can repeat. "
                "Write down its lesson with `hardwon remember`."
            )
        if memory.hold or memory.tier == "candidate":
            await self.db.write(curation.approve(id_, self.feed.now()))
        return memories.get(self.db.reader, place.project, id_)
