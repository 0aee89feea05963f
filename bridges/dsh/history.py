"""DSH's logs of past sessions: `<project>/<session>/session.v<N>.jsonl`, as a rule in zstd."""

import os.path
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, cast

from msgspec import Raw, Struct, structs

from ...protocol.errors import UnreadablePayload
from ...protocol.events import Compacted, Observation, Stopped
from ...protocol.past import Reading, Transcript
from ..hooks.payloads import decode
from ..hooks.plugins import Block, Call, Where, stored_text, text_in
from ..transcripts.conversations import files_of, in_files, interleaved
from ..transcripts.reading import is_within, lines_of
from . import records

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_NAME = re.compile(r"session(?:\.v(\d+))?\.jsonl(?:\.zstd)?")
_FIRST_WITH_JOBS = 4  # Before this version, a command that states no exit code ended with 0.


class _Header(Struct, rename="camel"):
    id: str
    cwd: str
    created_at: float
    version: int = 0
    origin: str = ""
    parent_session: str = ""


class _Record(Struct, rename="camel"):
    type: str
    time: float
    data: Raw
    surface_op: object = None


class _Source(Struct):
    provider: str = ""
    model: str = ""


class _Answer(Struct):
    content: list[Block]
    source: _Source | None = None


class _Said(Struct):
    message: _Answer


class _Called(Struct, rename="camel"):
    call_id: str
    name: str = ""
    arguments: str = "{}"


class _Settled(Struct, rename="camel"):
    tool_call: _Called
    detail: str = ""


class _Returned(Block, rename="camel"):
    tool_call_id: str = ""
    is_error: bool = False
    content: "tuple[_Returned, ...]" = ()


class _Error(Struct):
    code: str = ""


class _Result(Struct):
    message: _Returned
    meta: records.Meta | None = None
    error: _Error | None = None


class _TurnEnd(Struct):
    turn: int
    reason: records.Reason


class _Summary(Struct, rename="camel"):
    compaction_id: str


def listed(host: str, sessions: Path, checkout: Path) -> Iterator[Transcript]:
    """The name of a project's folder is ambiguous, so each header is read."""
    files = filter(None, map(_newest_in, sessions.glob("*/*/")))
    found = {header.id: (header, file) for file in files if (header := _header_of(file))}
    conversations: dict[str, list[Path]] = {}
    for header, file in sorted(found.values(), key=lambda each: each[0].created_at):
        root, passed = header, {header.id}
        while root.origin == "subagent" and root.parent_session in found.keys() - passed:
            root = found[root.parent_session][0]
            passed.add(root.id)
        if root.origin != "subagent" and is_within(root.cwd, checkout):
            own = conversations.setdefault(root.id, [])
            own.insert(0 if root is header else len(own), file)
    for own in conversations.values():
        yield from in_files(host, own)


def read(transcript: Transcript, reading: Reading | None) -> Iterator[Observation]:
    files = files_of(transcript)
    if root := _header_of(files[0]):
        yield from interleaved(files, partial(_read_file, root.id), reading)
    elif reading:
        reading.unreadable += 1


def _read_file(session: str, file: Path, reading: Reading) -> Iterator[Observation]:
    if header := _header_of(file):
        agent = "" if header.id == session else header.id
        where = Where(session=session, agent=agent, cwd=header.cwd)
        yield from where.started("startup", header.created_at / 1000)
        yield from _Session(where, header.version).read(file, reading)


def _header_of(file: Path) -> _Header | None:
    with closing(_lines(file, Reading())) as lines, suppress(UnreadablePayload):
        return decode(next(lines, ""), _Header)
    return None


def _newest_in(folder: Path) -> Path | None:
    """DSH keeps the old file when it moves a session to a newer format."""
    names = ((_NAME.fullmatch(file.name), file) for file in folder.glob("session*"))
    versions = [(int(name[1] or 0), file) for name, file in names if name and os.path.isfile(file)]
    return max(versions)[1] if versions else None


def _lines(file: Path, reading: Reading) -> Generator[str]:
    """Up to where it is torn, as it is while DSH is writing."""
    try:
        with (
            file.open("rb") as stored,
            zstd.open(stored) if file.suffix == ".zstd" else nullcontext(stored) as stream,
        ):
            unpacked, done = Reading(), 0
            for line in lines_of(cast(IO[bytes], stream), unpacked):
                reading.bytes_read += stored.tell() - done
                done = stored.tell()
                yield stored_text(line)
            reading.unreadable += unpacked.unreadable
    except (OSError, EOFError, zstd.ZstdError):
        reading.unreadable += 1


@dataclass
class _Session:
    where: Where
    version: int
    _calls: dict[str, _Called] = field(default_factory=dict[str, _Called])
    _exit_codes: dict[str, int] = field(default_factory=dict[str, int])
    _answer: list[Block] = field(default_factory=list[Block])
    _model: str = ""

    def read(self, file: Path, reading: Reading) -> Iterator[Observation]:
        for line in _lines(file, reading):
            with suppress(UnreadablePayload):
                record = decode(line, _Record)
                if not isinstance(record.surface_op, dict):  # Or it rewrites an older one.
                    yield from self._on(record.type, record.data, record.time / 1000)

    def _on(self, kind: str, data: Raw, at: float) -> list[Observation]:
        match kind:
            case "user/message":
                return records.prompt(self.where, decode(data, records.Message), at)
            case "tool/result":
                return self._on_result(decode(data, _Result), at)
            case "turn/end":
                end, answer, self._answer = decode(data, _TurnEnd), self._answer, []
                seen = records.turn_end(self.where, end.turn, end.reason, answer, at)
                model = self._model if isinstance(seen.activity, Stopped) else ""
                return [structs.replace(seen, model=model)]
            case "compaction/summary":
                return [self.where.saw(decode(data, _Summary).compaction_id, Compacted(), at)]
            case "assistant/message":
                said = decode(data, _Said).message
                self._answer = said.content
                if said.source and said.source.provider and said.source.model:
                    self._model = f"{said.source.provider}/{said.source.model}"
            case "tool/call":
                called = decode(data, _Called)
                self._calls[called.call_id] = called
            case "job/settled":
                job = decode(data, _Settled)
                if code := re.match(r"exit code: (-?\d{1,10})", job.detail):
                    self._exit_codes[job.tool_call.call_id] = int(code[1])
            case "working-directory/change":
                self.where.cwd = decode(data, records.Meta).cwd or self.where.cwd
            case _:
                pass
        return []

    def _on_result(self, stored: _Result, at: float) -> list[Observation]:
        message = stored.message
        if not message.tool_call_id and message.content:  # Version 3 nests it.
            message = message.content[0]
        if not (called := self._calls.pop(message.tool_call_id, None)):
            return []
        content = list[Block](message.content)
        result = records.Result(
            content=content,
            is_error=message.is_error,
            meta=stored.meta or records.Meta(),
            code=stored.error.code if stored.error else "",
        )
        exit_code, text = self._exit_codes.pop(called.call_id, None), text_in(content)
        if records.ended_by_itself(text):
            is_implied = self.version < _FIRST_WITH_JOBS and "[exit code: " not in text
            result.exit_code = 0 if is_implied else exit_code
        call = Call(
            session=self.where.session,
            agent=self.where.agent,
            cwd=self.where.cwd,
            call=called.call_id,
            tool=called.name,
            input=decode(called.arguments, object),
        )
        return records.tool(call, result, at)
