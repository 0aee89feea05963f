"""Gemini CLI's past conversations. A file is a log of changes or, if old, one JSON object."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from msgspec import DecodeError, Raw, Struct, field, json
from msgspec.structs import replace

from ...protocol.events import AnyActivity, Compacted, Observation, Prompted, Started, Stopped
from ...protocol.past import Reading, Transcript
from ..transcripts.conversations import files_of, in_files, interleaved
from ..transcripts.reading import LONGEST_RECORD, Moment, lines_in, records_of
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
    timestamp: Moment | None = None
    result: list[_Part] | None = None
    result_display: Raw = Raw(b"null")


class _Record(Struct, rename="camel"):
    """The header, a message or a change."""

    session_id: str = ""
    start_time: Moment | None = None
    messages: list[Raw] = []
    id: str = ""
    type: str = ""
    model: str | None = None
    timestamp: Moment | None = None
    content: str | list[_Part] | None = None
    tool_calls: list[_Call] = []
    sets: dict[str, Raw] | None = field(default=None, name="$set")
    patch: Raw = field(default=Raw(), name="$patch")

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if not part.thought)
        return self.content or ""


def listed(host: str, folder: Path, checkout: Path) -> Iterator[Transcript]:
    for project in sorted(folder.glob("*/")):
        if not _folder_of(project, checkout):
            continue
        subagents: dict[str, list[Path]] = {}
        for file in sorted(project.glob("chats/*/*.json*")):
            subagents.setdefault(file.parent.name, []).append(file)
        for file in sorted(project.glob("chats/*.json*")):
            if header := next(_records(file, Reading()), None):
                yield from in_files(host, [file, *subagents.pop(header.session_id, ())])
        for orphans in subagents.values():
            yield from in_files(host, orphans)


def read(transcript: Transcript, checkout: Path, reading: Reading | None) -> Iterator[Observation]:
    return interleaved(files_of(transcript), partial(_read_file, checkout), reading)


def _folder_of(project: Path, checkout: Path) -> str:
    """Where the conversations in `project` took place, if that is in `checkout`."""
    try:
        cwd = os.fsdecode((project / ".project_root").read_bytes().strip())
        return cwd if os.path.isabs(cwd) and Path(cwd).resolve().is_relative_to(checkout) else ""
    except (OSError, ValueError):  # Early versions only named it by a hash of the path.
        is_ours = project.name == hashlib.sha256(os.fsencode(checkout)).hexdigest()
        return str(checkout) if is_ours else ""


def _read_file(checkout: Path, file: Path, reading: Reading) -> Iterator[Observation]:
    is_subagent = file.parent.name != "chats"
    cwd, records = _folder_of(file.parents[1 + is_subagent], checkout), _records(file, reading)
    if not (cwd and (header := next(records, None)) and header.session_id):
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
            answer = seen(record.id, Stopped(answer=record.text), record.timestamp)
            is_answer = record.text and not record.tool_calls
            stop = [replace(answer, model=record.model or "")] if is_answer else []
            for call in record.tool_calls:
                if call.result and call.id not in done:
                    done.add(call.id)
                    for activity, folder in _read_call(call, cwd):
                        yield seen(call.id, activity, call.timestamp or record.timestamp, folder)
    yield from stop


def _records(file: Path, reading: Reading) -> Iterator[_Record]:
    lines = lines_in(file, reading)
    texts = _pieces(lines, reading) if file.suffix == ".json" else lines
    for record in records_of(texts, _Record, reading):
        yield record
        yield from records_of(map(bytes, record.messages), _Record)


def _pieces(lines: Iterable[bytes], reading: Reading) -> Iterator[bytes]:
    """The header and then each message of one JSON object, as the host's indentation parts them."""
    piece, has_messages = bytearray(), False
    for line in lines:
        if len(piece) <= LONGEST_RECORD:
            piece += line
        mark = line.rstrip(b",\r\n")
        if mark == (b"    }" if has_messages else b'  "messages": ['):
            if len(piece) > LONGEST_RECORD:
                reading.unreadable += 1
            else:
                yield bytes(piece.rstrip(b",\r\n")) + (b"" if has_messages else b"]}")
            piece, has_messages = bytearray(), True
    if not has_messages:
        yield bytes(piece)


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
