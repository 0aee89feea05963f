"""The encoder embeds memories when the scheduler says so, and finds those nearest to a text."""

import re
import sqlite3
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import trio
from msgspec import msgpack

from ...protocol.embedder import Embedder
from ...protocol.language import chinese
from ...protocol.memory import Memory
from ...protocol.messages import Embed, Nearest
from ...storage import loading, memories, search, vectors
from ...storage.database import Database
from ...storage.vectors import Vector
from ..runtime.inbox import Inbox, Reply

_decoder: msgpack.Decoder[Embed | Nearest] = msgpack.Decoder(Embed | Nearest)

_SLICE = 32
_LONGEST_TEXT = 1_000
_SCALE = 127  # Vectors are kept as bytes, a quarter of their size.


@dataclass
class _Shelf:
    numbers: list[int] = field(default_factory=list[int])
    is_note: list[bool] = field(default_factory=list[bool])
    matrix: Any = None
    serial: int = 0
    _places: dict[int, int] = field(default_factory=dict[int, int])

    def add(self, rows: list[Vector]) -> None:
        new = np.frombuffer(b"".join(row.vector for row in rows), np.int8).reshape(len(rows), -1)
        self.matrix = np.vstack([new] if self.matrix is None else [self.matrix, new])
        for row in rows:
            if row.memory in self._places:  # An earlier revision's is now like nothing.
                self.matrix[self._places[row.memory]] = 0
            self._places[row.memory], self.serial = len(self.numbers), row.serial
            self.numbers.append(row.memory)
            self.is_note.append(row.is_note)

    def nearest(self, query: Any, ask: Nearest) -> list[tuple[int, float]]:
        if self.matrix is None:
            return []
        cosines: Any = np.einsum("ij,j->i", self.matrix, query, dtype=np.int32) / _SCALE**2
        if ask.notes_only:
            cosines = cosines * np.array(self.is_note)
        return [(self.numbers[at], float(cosines[at])) for at in np.argsort(-cosines)[: ask.limit]]


@dataclass
class Encoder:
    db: Database
    embedder: Embedder
    _shelves: dict[int, _Shelf] = field(default_factory=dict[int, _Shelf])

    async def run(self, inbox: Inbox) -> None:
        await inbox.serve(_decoder, self._handle)

    async def _handle(self, message: Embed | Nearest, reply: Reply) -> None:
        if isinstance(message, Nearest):
            await reply(await self._nearest(message))
            return
        rows: list[Vector] = []
        for project in memories.projects_to_read(self.db.reader, message.project):
            if not rows:
                rows = await self._embed_some(project)
                await self.db.write([vectors.add(self.embedder.name, project, rows)])
        await reply(bool(rows))

    async def _embed_some(self, project: int) -> list[Vector]:
        def read(db: sqlite3.Connection) -> tuple[list[tuple[int, int]], list[Memory]]:
            lacking = vectors.lacking(db, self.embedder.name, project, _SLICE)
            return lacking, loading.load(db, [(number,) for _, number in lacking])

        lacking, found = await self.db.scan(read)
        # Not within the scan: a model may take long, and the WAL grows while a snapshot is held.
        texts = [f"{m.body.title}. {search.text_of(m.body)}" for m in found]
        embedded = await trio.to_thread.run_sync(self._embed, texts, abandon_on_cancel=True)
        return [
            Vector(*key, search.shelf_of(memory.tier, memory.body) == "n", vector.tobytes())
            for key, memory, vector in zip(lacking, found, embedded, strict=True)
        ]

    def _embed(self, texts: list[str]) -> list[Any]:
        embedded = (
            self.embedder.embed([_in_english(t[:_LONGEST_TEXT]) for t in texts]) if texts else []
        )
        return [
            np.rint(np.array(v) * _SCALE / (np.linalg.norm(v) or 1)).astype(np.int8)
            for v in embedded
        ]

    async def _nearest(self, ask: Nearest) -> list[tuple[int, float]]:
        (query,) = await trio.to_thread.run_sync(self._embed, [ask.text], abandon_on_cancel=True)
        projects = memories.projects_to_read(self.db.reader, ask.project)
        found = [pair for project in projects for pair in self._shelf(project).nearest(query, ask)]
        return sorted(found, key=lambda pair: -pair[1])[: ask.limit]

    def _shelf(self, project: int) -> _Shelf:
        shelf = self._shelves.setdefault(project, _Shelf())
        if rows := vectors.after(self.db.reader, self.embedder.name, project, shelf.serial):
            shelf.add(rows)
        return shelf


def _in_english(text: str) -> str:
    """To an English model all Chinese looks alike, so it is given what the glossary knows."""

    def translated(run: re.Match[str]) -> str:
        return " " + " ".join(english for _, english in chinese.segments(run[0]) if english) + " "

    return re.sub("[\u3000-\uffef]+", translated, text)
