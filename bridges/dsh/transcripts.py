"""DSH's logs of past sessions: `<project>/<session>/session.v<N>.jsonl`, as a rule in zstd."""

import os.path
import re
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Raw, Struct

from ...protocol.errors import UnreadablePayload
from ...protocol.events import Compacted, Observation
from ..past import is_within
from ..payloads import decode
from ..plugins import Block, Call, Where, stored_text, text_in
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


class _Answer(Struct):
    content: list[Block]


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


def read_all(sessions: Path, checkout: Path) -> Iterator[Observation]:
    """The name of a project's folder is ambiguous, so each header is read."""
    found: dict[str, tuple[_Header, Path]] = {}
    for file in filter(None, map(_newest_in, sessions.glob("*/*/"))):
        with closing(_lines(file)) as lines, suppress(UnreadablePayload):
            header = decode(next(lines, ""), _Header)
            found[header.id] = header, file
    for header, file in sorted(found.values(), key=lambda each: each[0].created_at):
        root, passed = header, {header.id}
        while root.origin == "subagent" and root.parent_session in found.keys() - passed:
            root = found[root.parent_session][0]
            passed.add(root.id)
        if root.origin != "subagent" and is_within(header.cwd, checkout):
            where = Where(session=root.id, agent=header.id * (root is not header), cwd=header.cwd)
            yield from where.started("startup", header.created_at / 1000)
            yield from _Session(where, header.version).read(file)


def _newest_in(folder: Path) -> Path | None:
    """DSH keeps the old file when it moves a session to a newer format."""
    names = ((_NAME.fullmatch(file.name), file) for file in folder.glob("session*"))
    versions = [(int(name[1] or 0), file) for name, file in names if name and os.path.isfile(file)]
    return max(versions)[1] if versions else None


def _lines(file: Path) -> Generator[str]:
    """Up to where it is torn, as it is while DSH is writing."""
    with (
        suppress(OSError, EOFError, zstd.ZstdError),
        zstd.open(file) if file.suffix == ".zstd" else file.open("rb") as stream,
    ):
        yield from map(stored_text, stream)


@dataclass
class _Session:
    where: Where
    version: int
    _calls: dict[str, _Called] = field(default_factory=dict[str, _Called])
    _exit_codes: dict[str, int] = field(default_factory=dict[str, int])
    _answer: list[Block] = field(default_factory=list[Block])

    def read(self, file: Path) -> Iterator[Observation]:
        for line in _lines(file):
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
                return [records.turn_end(self.where, end.turn, end.reason, answer, at)]
            case "compaction/summary":
                return [self.where.saw(decode(data, _Summary).compaction_id, Compacted(), at)]
            case "assistant/message":
                self._answer = decode(data, _Said).message.content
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
