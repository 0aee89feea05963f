"""The SDK's transport, with an answer for each line that it would drop or choke on."""

import re
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from typing import Any, BinaryIO, TextIO, cast

import anyio
import mcp_types as types
import trio
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

LONGEST_LINE = 2**21  # Bytes. The longest skill fits, with each character escaped.

_ENDS = 1024  # Bytes at either end of a line that is too long, in which its id is looked for.
_ID = rb'"id"\s*:\s*(?:(-?\d{1,18})|"([\w.:-]{1,200})")\s*'
_PLAIN_FIELD = rb'"\w+"\s*:\s*"[^"\\]*"\s*'
_ID_IN_HEAD = re.compile(rb"\s*\{\s*(?:%s,\s*)*%s," % (_PLAIN_FIELD, _ID))
_ID_IN_TAIL = re.compile(rb",\s*%s(?:,\s*%s)*\}\s*\Z" % (_ID, _PLAIN_FIELD))


@asynccontextmanager
async def open_streams(input_: BinaryIO, output: TextIO) -> AsyncGenerator[tuple[Any, Any]]:
    """Yields the streams that a server reads and writes."""
    to_sdk, lines = anyio.create_memory_object_stream[str]()
    to_server, messages = anyio.create_memory_object_stream[SessionMessage | Exception]()

    async def read_lines() -> None:
        with to_sdk:
            while line := await trio.to_thread.run_sync(input_.readline, LONGEST_LINE + 1):
                if len(line) <= LONGEST_LINE or line.endswith(b"\n"):
                    await to_sdk.send(line.decode(errors="replace"))
                else:
                    tail = await trio.to_thread.run_sync(_skip_the_rest, input_, line)
                    await outgoing.send(_too_long(line[:_ENDS], tail))

    async def answer_what_is_no_json() -> None:
        """The SDK drops such a line without a word, and its sender would wait for ever."""
        with to_server:
            async for message in incoming:
                if _is_no_json(message):
                    await outgoing.send(_error(None, types.PARSE_ERROR, "Parse error"))
                else:
                    await to_server.send(message)

    # The SDK asks for a file, and only iterates over it.
    transport = stdio_server(cast("anyio.AsyncFile[str]", lines), anyio.wrap_file(output))
    with lines:
        async with transport as (incoming, outgoing), trio.open_nursery() as nursery:
            nursery.start_soon(read_lines)
            nursery.start_soon(answer_what_is_no_json)
            yield messages, outgoing


def _skip_the_rest(input_: BinaryIO, begun: bytes) -> bytes:
    """Returns how the line ends."""
    tail = begun[-_ENDS:]
    while not tail.endswith(b"\n") and (more := input_.readline(LONGEST_LINE)):
        tail = (tail + more[-_ENDS:])[-_ENDS:]
    return tail


def _too_long(head: bytes, tail: bytes) -> SessionMessage:
    """With its id, or the caller would wait on. Clients put that before or after the arguments."""
    found = _ID_IN_HEAD.match(head) or _ID_IN_TAIL.search(tail)
    id_ = found and (int(found[1]) if found[1] else found[2].decode())
    why = f"The request is longer than {LONGEST_LINE // 2**20} MiB, and was not read. Shorten it."
    return _error(id_, types.INVALID_REQUEST, why)


def _error(id_: int | str | None, code: int, text: str) -> SessionMessage:
    error = types.ErrorData(code=code, message=text)
    return SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=id_, error=error))


def _is_no_json(message: SessionMessage | Exception) -> bool:
    if not isinstance(message, ValidationError):
        return False
    first = message.errors()[0]
    return first["type"] == "json_invalid" and bool(first["input"].strip())
