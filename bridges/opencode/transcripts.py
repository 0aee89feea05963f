"""OpenCode's database of past sessions. Each version has tables of its own there."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec import Raw, Struct, field

from ...protocol.errors import UnreadablePayload
from ...protocol.events import Compacted, Interrupted, Observation, Stopped
from ..past import is_within
from ..payloads import convert, decode
from ..plugins import Where, stored_text
from . import records

_PARTS = """
SELECT message.id, message.time_created, message.data, part.data
FROM message LEFT JOIN part ON part.message_id = message.id
WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""
_MESSAGES = """
SELECT id, type, time_created, data FROM session_message WHERE session_id = ? ORDER BY seq
"""


class _Session(NamedTuple):
    id: str
    parent: str | None
    directory: str
    created_ms: float


class _Time(Struct):
    completed: float | None = None
    end: float | None = None


class _Progress(Struct):
    status: str = ""
    time: _Time = field(default_factory=_Time)


class _Part(Struct):
    type: str
    text: str = ""
    synthetic: bool = False
    id: str = ""  # A tool call has this and `name` in version 2, and the next two in version 1.
    name: str = ""
    call_id: str = field(default="", name="callID")
    tool: str = ""
    state: Raw = Raw(b"{}")
    time: _Time = field(default_factory=_Time)


class _Error(Struct):
    name: str = ""


class _Message(Struct):
    role: str = ""
    text: str = ""
    content: list[_Part] = []
    finish: str = ""
    status: str = ""
    summary: object = None
    error: _Error | None = None
    time: _Time = field(default_factory=_Time)


_Reader = Callable[[sqlite3.Connection, str, Where], Iterator[Observation]]


def read_all(database: Path, checkout: Path) -> Iterator[Observation]:
    # In place, since the latest rows are in the write-ahead log beside it.
    uri = f"{database.absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as db:
        db.text_factory = stored_text
        # Version 2 copies the sessions of version 1 under the same ids, and may go on with them.
        found = _sessions(db, "session", _read_first) | _sessions(db, "session_v2", _read_second)
        for session, reader in sorted(found.values(), key=lambda each: each[0].created_ms):
            root, passed = session, {session.id}
            while root.parent and root.parent in found and root.parent not in passed:
                root = found[root.parent][0]
                passed.add(root.id)
            if not root.parent and is_within(session.directory, checkout):
                agent = session.id if session.parent else ""
                where = Where(session=root.id, agent=agent, cwd=session.directory)
                yield from where.started("startup", session.created_ms / 1000)
                with suppress(sqlite3.Error):
                    yield from reader(db, session.id, where)


def _sessions(
    db: sqlite3.Connection, table: str, reader: _Reader
) -> dict[str, tuple[_Session, _Reader]]:
    found: dict[str, tuple[_Session, _Reader]] = {}
    with suppress(sqlite3.OperationalError):  # That version never ran here.
        for row in db.execute(f"SELECT id, parent_id, directory, time_created FROM {table}"):
            with suppress(UnreadablePayload):
                found[row[0]] = convert(row, _Session), reader
    return found


def _read_first(db: sqlite3.Connection, session: str, where: Where) -> Iterator[Observation]:
    for (id_, at_ms, data), rows in groupby(db.execute(_PARTS, [session]), lambda row: row[:3]):
        with suppress(UnreadablePayload):
            message = decode(data or "", _Message)
            for *_, part in rows:
                with suppress(UnreadablePayload):
                    message.content.append(decode(part or "", _Part))
            typed = (p.text for p in message.content if p.type == "text" and not p.synthetic)
            message.text = "\n".join(typed)
            kind = "compaction" if message.summary is True else message.role
            yield from _read_message(where, id_, kind, convert(at_ms, float), message)


def _read_second(db: sqlite3.Connection, session: str, where: Where) -> Iterator[Observation]:
    for id_, kind, at_ms, data in db.execute(_MESSAGES, [session]):
        with suppress(UnreadablePayload):
            message = decode(data or "", _Message)
            yield from _read_message(where, id_, kind, convert(at_ms, float), message)


def _read_message(
    where: Where, id_: str, kind: str, at_ms: float, message: _Message
) -> Iterator[Observation]:
    if kind == "user":
        yield from records.prompt(where, id_, message.text, at_ms / 1000)
    elif kind == "compaction" and message.status != "failed":
        yield where.saw(id_, Compacted(), at_ms / 1000)
    elif kind == "assistant":
        for part in (part for part in message.content if part.type == "tool"):
            with suppress(UnreadablePayload):
                yield from _read_tool(where, part, at_ms)
        ended = (message.time.completed or at_ms) / 1000
        if message.error and message.error.name == "MessageAbortedError":
            yield where.saw(id_, Interrupted(), ended)
        elif message.finish not in ("", "tool-calls"):
            texts = [part.text for part in message.content if part.type == "text"]
            yield where.saw(id_, Stopped(answer="".join(texts[-1:])), ended)


def _read_tool(where: Where, part: _Part, at_ms: float) -> list[Observation]:
    progress = decode(part.state, _Progress)
    if progress.status not in ("completed", "error"):
        return []
    at = (progress.time.end or part.time.completed or at_ms) / 1000
    call, tool = part.call_id or part.id, part.tool or part.name
    return records.read(where, call, tool, decode(part.state, records.State), at)
