"""Gemini CLI's past conversations. A file is a log of changes or, if old, one JSON object."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import DecodeError, Raw, Struct, field, json

from ...protocol.events import AnyActivity, Compacted, Observation, Prompted, Started, Stopped
from . import tools
from .prompts import typed_in

_UNREADABLE = (DecodeError, UnicodeError, RecursionError)


class _Output(Struct):
    output: object = None
    error: object = None


class _Response(Struct):
    response: _Output


class _Part(Struct, rename="camel"):
    text: str = ""
    thought: bool = False
    function_response: _Response | None = None


class _Call(Struct, rename="camel"):
    id: str
    name: str
    args: Raw = Raw(b"{}")
    timestamp: datetime | None = None
    result: list[_Part] | None = None
    result_display: Raw = Raw(b"null")


class _Record(Struct, rename="camel"):
    """The header, a message or a change."""

    session_id: str = ""
    start_time: datetime | None = None
    messages: list[Raw] = []
    id: str = ""
    type: str = ""
    timestamp: datetime | None = None
    content: str | list[_Part] | None = None
    tool_calls: list[_Call] = []
    sets: dict[str, Raw] | None = field(default=None, name="$set")
    patch: Raw = field(default=Raw(), name="$patch")

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if not part.thought)
        return self.content or ""


def conversations(folder: Path, checkout: Path) -> Iterator[Observation]:
    for project in sorted(folder.glob("*/")):
        if cwd := _folder_of(project, checkout):
            chats = project / "chats"
            for file in [*sorted(chats.glob("*.json*")), *sorted(chats.glob("*/*.json*"))]:
                with suppress(OSError):
                    yield from _conversation(file, cwd, is_subagent=file.parent != chats)


def _folder_of(project: Path, checkout: Path) -> str:
    """Where the conversations in `project` took place, if that is in `checkout`."""
    try:
        cwd = os.fsdecode((project / ".project_root").read_bytes().strip())
        return cwd if os.path.isabs(cwd) and Path(cwd).resolve().is_relative_to(checkout) else ""
    except (OSError, ValueError):  # Early versions only named it by a hash of the path.
        is_ours = project.name == hashlib.sha256(os.fsencode(checkout)).hexdigest()
        return str(checkout) if is_ours else ""


def _conversation(file: Path, cwd: str, is_subagent: bool) -> Iterator[Observation]:
    records = _records(file)
    if not (header := next(records, None)) or not header.session_id:
        return
    session, agent = (
        (file.parent.name, header.session_id) if is_subagent else (header.session_id, "")
    )

    def seen(call: str, activity: AnyActivity, at: datetime | None, cwd: str = cwd) -> Observation:
        when = at.timestamp() if at else None
        return Observation(
            session=session, agent=agent, cwd=cwd, call=call, activity=activity, at=when
        )

    yield seen(
        f"start-{agent}", Started(source="subagent" if agent else "startup"), header.start_time
    )
    done: set[str] = set()  # A message is written again each time that it grows.
    stop: list[Observation] = []  # An answer is the last of its turn only if no call follows.
    for record in _without_copies(records):
        if record.type == "compression":
            yield seen(record.id, Compacted(), record.timestamp)
        elif record.type == "user" and record.id not in done and (text := typed_in(record.text)):
            done.add(record.id)
            yield from stop
            stop = []
            if not agent:  # A subagent's prompt is not the user's.
                yield seen(record.id, Prompted(text=text), record.timestamp)
        elif record.type == "gemini":
            is_answer = record.text and not record.tool_calls
            stop = [seen(record.id, Stopped(answer=record.text), record.timestamp)] * bool(
                is_answer
            )
            for call in record.tool_calls:
                if call.result and call.id not in done:
                    done.add(call.id)
                    for activity, folder in _read_call(call, cwd):
                        yield seen(call.id, activity, call.timestamp or record.timestamp, folder)
    yield from stop


def _records(file: Path) -> Iterator[_Record]:
    with file.open("rb") as lines:
        for record in _decoded([lines.read()] if file.suffix == ".json" else lines):
            yield record
            yield from _decoded(record.messages)


def _decoded(texts: Iterable[bytes | Raw]) -> Iterator[_Record]:
    for text in texts:
        try:
            yield json.decode(text, type=_Record)
        except _UNREADABLE:
            continue


def _without_copies(records: Iterator[_Record]) -> Iterator[_Record]:
    """A compression sets the session's id, writes a summary and copies, and ends in a patch."""
    held: list[_Record] | None = None
    for record in records:
        if record.patch and held:
            yield _Record(id=held[0].id, type="compression", timestamp=held[0].timestamp)
            held = None
        elif record.patch or record.sets is not None:
            yield from held or ()
            held = [] if "sessionId" in (record.sets or ()) else None
        elif held is None:
            yield record
        else:
            held.append(record)
    yield from held or ()


def _read_call(call: _Call, cwd: str) -> list[tuple[AnyActivity, str]]:
    responses = [p.function_response.response for p in call.result or () if p.function_response]
    if call.name not in tools.RECORDED or not responses:
        return []
    try:
        given = json.decode(call.args, type=tools.Arguments)
        display: tools.Shown = json.decode(call.result_display, type=tools.Shown)
    except _UNREADABLE:
        return []
    result = tools.Result(responses[0].output or responses[0].error, display, responses[0].error)
    folder = given.folder(cwd)
    return [(activity, folder) for activity in tools.read_call(call.name, given, result, folder)]
