"""Codex's past conversations."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field

from ...protocol.errors import UnreadablePayload
from ...protocol.events import (
    AnyActivity,
    Compacted,
    Interrupted,
    Observation,
    Prompted,
    Started,
    Stopped,
)
from ...protocol.past import Reading, Transcript
from ..hooks.command_hooks import id_of_words
from ..hooks.payloads import decode
from ..settings import console_step
from ..transcripts.conversations import files_of, in_files, interleaved
from ..transcripts.reading import Moment, is_within, path_of, records_in
from .executions import Execution, read_execution
from .old_calls import OldCalls, command_line
from .patches import read_changes


class _Record(Struct):
    timestamp: Moment
    type: str
    payload: Raw
    ordinal: int | None = None


class _Meta(Struct):
    id: str
    cwd: str
    session_id: str | None = None
    source: Any = None
    history_mode: str | None = None
    subagent_history_start_ordinal: int | None = None

    @property
    def session(self) -> str:
        match self.source:
            case {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}:
                return self.session_id or parent
            case _:
                return self.session_id or self.id


class _Text(Struct):
    text: str = ""


class _Item(Execution):
    type: str = ""
    command: tuple[str, ...] = ()
    cwd: str = ""
    content: tuple[_Text, ...] = ()


class _Message(Struct):
    type: str = ""
    turn_id: str | None = None
    cwd: str | None = None
    model: str | None = None
    message: str = ""
    last_agent_message: str | None = None
    reason: str | None = None
    item: _Item = field(default_factory=_Item)


def listed(host: str, home: Path, checkout: Path) -> Iterator[Transcript]:
    files = [*home.glob("sessions/**/*.jsonl"), *home.glob("archived_sessions/**/*.jsonl")]
    conversations: dict[str, list[Path]] = {}
    for file in sorted(files, key=lambda file: file.name):  # A name begins with the time.
        meta = _meta_in(next(records_in(file, _Record), None))
        if meta and (meta.session in conversations or is_within(meta.cwd, checkout)):
            own = conversations.setdefault(meta.session, [])
            own.insert(0 if meta.id == meta.session else len(own), file)
    for own in conversations.values():
        yield from in_files(host, own)


def read(transcript: Transcript, reading: Reading | None) -> Iterator[Observation]:
    return interleaved(files_of(transcript), _read_file, reading)


def _read_file(file: Path, reading: Reading) -> Iterator[Observation]:
    records = records_in(file, _Record, reading)
    if (first := next(records, None)) and (meta := _meta_in(first)):
        yield from _Rollout(meta).read(first, records)


def _meta_in(first: _Record | None) -> _Meta | None:
    try:
        return decode(first.payload, _Meta) if first and first.type == "session_meta" else None
    except UnreadablePayload:
        return None


@lru_cache(maxsize=64)
def _folder(start: str, folder: str) -> str:
    return str(Path(start, folder))


class _Rollout:
    """One file: a conversation, or one of its subagents."""

    def __init__(self, meta: _Meta) -> None:
        self._meta, self._cwd, self._turn, self._model = meta, meta.cwd, "", ""
        self._agent = meta.id if meta.id != meta.session else ""
        # Files with items repeat each call in the old form too.
        self._old_calls = None if meta.history_mode == "paginated" else OldCalls()

    def read(self, first: _Record, rest: Iterator[_Record]) -> Iterator[Observation]:
        yield self._observe(first, Started(source="subagent" if self._agent else "startup"))
        reported: set[str] = set()
        # A subagent's file opens with a copy of its parent's history.
        own_from = self._meta.subagent_history_start_ordinal or 0
        for record in rest:
            try:
                seen = self._read(record) if (record.ordinal or 0) >= own_from else None
            except UnreadablePayload:
                continue
            if seen and seen.call not in reported:
                reported.add(seen.call)
                yield seen

    def _observe(
        self, record: _Record, activity: AnyActivity, call: str = "", cwd: str = ""
    ) -> Observation:
        at = record.timestamp.timestamp()
        return Observation(
            session=self._meta.session,
            agent=self._agent,
            cwd=_folder(self._cwd, cwd),
            call=call or f"{self._meta.id}-{activity.kind}-{at}",
            activity=activity,
            at=at,
            model=self._model if isinstance(activity, Prompted | Stopped) else "",
        )

    def _read(self, record: _Record) -> Observation | None:
        if record.type == "response_item" and self._old_calls:
            done = self._old_calls.read(record.payload, self._cwd)
            return done and self._observe(record, done.activity, done.call, done.cwd)
        if record.type == "compacted":
            return self._observe(record, Compacted())
        if record.type not in ("event_msg", "turn_context"):
            return None
        message = decode(record.payload, _Message)
        self._turn = message.turn_id or self._turn
        match message.type or record.type:
            case "turn_context":
                self._cwd, self._model = message.cwd or self._cwd, message.model or self._model
                return None
            case "item_completed":
                return self._read_item(record, message.item)
            case "user_message":
                return self._read_prompt(record, message.message)
            case "task_complete":
                answer = message.last_agent_message or ""
                call = "" if self._agent else id_of_words(self._turn, answer, "Stop")
                return self._observe(record, Stopped(answer=answer), call)
            case "turn_aborted" if message.reason == "interrupted":
                return self._observe(record, Interrupted())
            case _:
                return None

    def _read_prompt(self, record: _Record, text: str) -> Observation | None:
        # A subagent's are a model's words, not the user's.
        if self._agent or not text or console_step.is_taken(text):
            return None
        return self._observe(record, Prompted(text=text), id_of_words(self._turn, text))

    def _read_item(self, record: _Record, item: _Item) -> Observation | None:
        match item.type:
            case "UserMessage":
                return self._read_prompt(record, "".join(part.text for part in item.content))
            case "CommandExecution":
                ran = read_execution(command_line(item.command), "", item)
                return self._observe(record, ran, item.id, path_of(item.cwd))
            case "FileChange" if item.status == "completed" and item.changes:
                return self._observe(record, read_changes(item.changes), item.id)
            case _:
                return None
