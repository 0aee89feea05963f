"""OpenCode's database of past sessions. Each version has tables of its own there."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import Raw, Struct, field, structs

from ...protocol.errors import UnreadablePayload
from ...protocol.events import Compacted, Interrupted, Observation, Stopped
from ...protocol.past import Reading, Transcript
from ...protocol.text import digest
from ..hooks.payloads import convert, decode
from ..hooks.plugins import Where, stored_text
from ..transcripts.conversations import interleaved
from ..transcripts.reading import LONGEST_RECORD, is_within
from . import records

T = TypeVar("T")

# A record that is too long to hold is read as an empty one.
_DATA = f"iif(length(CAST({{0}}.data AS BLOB)) > {LONGEST_RECORD}, '', {{0}}.data)"
_PARTS = f"""
SELECT message.id, message.time_created, {_DATA.format("message")}, {_DATA.format("part")}
FROM message LEFT JOIN part ON part.message_id = message.id
WHERE message.session_id = ? ORDER BY message.time_created, message.id, part.id
"""
_MESSAGES = f"""
SELECT id, type, time_created, {_DATA.format("session_message")} FROM session_message
WHERE session_id = ? ORDER BY seq
"""
_EXTENT = """
SELECT total(length(CAST(data AS BLOB))), count(*), coalesce(max(time_updated), 0) FROM {}
WHERE session_id = ?
"""


class _Session(NamedTuple):
    id: str
    parent: str | None
    directory: str
    created_ms: float
    version: int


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


class _Model(Struct):
    id: str = ""
    provider: str = field(default="", name="providerID")


class _Message(Struct):
    model: _Model | None = None  # Version 2 has this, and version 1 the next two.
    model_id: str = field(default="", name="modelID")
    provider: str = field(default="", name="providerID")
    role: str = ""
    text: str = ""
    content: list[_Part] = []
    finish: str = ""
    status: str = ""
    summary: object = None
    error: _Error | None = None
    time: _Time = field(default_factory=_Time)

    @property
    def named_model(self) -> str:
        model = self.model or _Model(self.model_id, self.provider)
        return f"{model.provider}/{model.id}" if model.provider and model.id else ""


_Stored = tuple[str, str, object, _Message]  # Id, kind, time and body.


def listed(host: str, database: Path, checkout: Path) -> Iterator[Transcript]:
    with suppress(sqlite3.Error), closing(_open(database)) as db:
        for root, sessions in _conversations(db).items():
            if not is_within(sessions[0].directory, checkout):
                continue
            extents = [
                db.execute(_EXTENT.format(table), [each.id]).fetchone()
                for each in sessions
                for table in (("message", "part") if each.version == 1 else ("session_message",))
            ]
            yield Transcript(
                host=host,
                name=f"{database.absolute()}\n{root}",
                size=int(sum(size for size, _, _ in extents)),
                stamp=digest(str(extents)),
                changed_at=max(at_ms for _, _, at_ms in extents) / 1000,
            )


def read(transcript: Transcript, reading: Reading | None) -> Iterator[Observation]:
    database, _, root = transcript.name.rpartition("\n")
    try:
        with closing(_open(Path(database))) as db:
            sessions = _conversations(db).get(root, [])
            yield from interleaved(sessions, partial(_read_session, db, root), reading)
    except sqlite3.Error:
        if reading:
            reading.unreadable += 1


def _open(database: Path) -> sqlite3.Connection:
    """In place, since the latest rows are in the write-ahead log beside it."""
    db = sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)
    db.text_factory = stored_text
    return db


def _conversations(db: sqlite3.Connection) -> dict[str, list[_Session]]:
    """Each session that a person began, followed by its subagents."""
    # Version 2 copies the sessions of version 1 under the same ids, and may go on with them.
    found = _sessions(db, "session", 1) | _sessions(db, "session_v2", 2)
    conversations: dict[str, list[_Session]] = {}
    for session in sorted(found.values(), key=lambda each: each.created_ms):
        root, passed = session, {session.id}
        while root.parent and root.parent in found and root.parent not in passed:
            root = found[root.parent]
            passed.add(root.id)
        if not root.parent:
            own = conversations.setdefault(root.id, [])
            own.insert(0 if root is session else len(own), session)
    return conversations


def _sessions(db: sqlite3.Connection, table: str, version: int) -> dict[str, _Session]:
    found: dict[str, _Session] = {}
    with suppress(sqlite3.OperationalError):  # That version never ran here.
        for row in db.execute(f"SELECT id, parent_id, directory, time_created FROM {table}"):
            with suppress(UnreadablePayload):
                found[row[0]] = convert((*row, version), _Session)
    return found


def _read_session(
    db: sqlite3.Connection, root: str, session: _Session, reading: Reading
) -> Iterator[Observation]:
    where = Where(session=root, agent=session.id if session.parent else "", cwd=session.directory)
    yield from where.started("startup", session.created_ms / 1000)
    messages = _first_messages if session.version == 1 else _second_messages
    for id_, kind, at_ms, message in messages(db, session.id, reading):
        with suppress(UnreadablePayload):
            yield from _read_message(where, id_, kind, convert(at_ms, float), message)


def _decoded(data: object, shape: type[T], reading: Reading) -> list[T]:
    try:
        reading.bytes_read += len(text := convert(data, str))
        return [decode(text, shape)]
    except UnreadablePayload:
        reading.unreadable += 1
        return []


def _first_messages(db: sqlite3.Connection, session: str, reading: Reading) -> Iterator[_Stored]:
    for (id_, at_ms, data), rows in groupby(db.execute(_PARTS, [session]), lambda row: row[:3]):
        for message in _decoded(data, _Message, reading):
            for *_, part in rows:
                message.content += [] if part is None else _decoded(part, _Part, reading)
            typed = (p.text for p in message.content if p.type == "text" and not p.synthetic)
            message.text = "\n".join(typed)
            yield id_, "compaction" if message.summary is True else message.role, at_ms, message


def _second_messages(db: sqlite3.Connection, session: str, reading: Reading) -> Iterator[_Stored]:
    for id_, kind, at_ms, data in db.execute(_MESSAGES, [session]):
        yield from ((id_, kind, at_ms, each) for each in _decoded(data, _Message, reading))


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
            stop = where.saw(id_, Stopped(answer="".join(texts[-1:])), ended)
            yield structs.replace(stop, model=message.named_model)


def _read_tool(where: Where, part: _Part, at_ms: float) -> list[Observation]:
    progress = decode(part.state, _Progress)
    if progress.status not in ("completed", "error"):
        return []
    at = (progress.time.end or part.time.completed or at_ms) / 1000
    call, tool = part.call_id or part.id, part.tool or part.name
    return records.read(where, call, tool, decode(part.state, records.State), at)
