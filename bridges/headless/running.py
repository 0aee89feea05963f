"""One run of a program, under a reaper."""

import json
import subprocess
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import trio

from ...protocol.provider import LARGEST_REPLY
from . import reaper

_LOOK_S = 0.25
_LINGER_S = 1.5  # For a program that has answered to put its own files in order.
_REAPER_LEAVES_S = 5

# A signal to our own group must leave the reaper to do its work.
_APART: dict[str, Any] = (
    {"creationflags": subprocess.CREATE_NO_WINDOW}
    if sys.platform == "win32"
    else {"start_new_session": True}
)


@dataclass
class Run:
    out: bytearray = field(default_factory=bytearray)
    err: bytearray = field(default_factory=bytearray)
    started: bool = False
    flooded: bool = False
    status: int | None = None  # None if it had to be ended.

    @property
    def size(self) -> int:
        return len(self.out) + len(self.err)


async def _nothing() -> None:
    pass


async def run(
    argv: Sequence[str],
    environment: Mapping[str, str],
    folder: Path,
    deadline: float,
    text: str = "",
    on_start: Callable[[], Awaitable[None]] = _nothing,
    is_whole: Callable[[Run], bool] = lambda _: False,
    largest: int = LARGEST_REPLY,
    yields: bool = True,  # To other work, by a low priority.
) -> Run:
    """`is_whole` says whether all has been printed that is worth waiting for."""
    seen = Run()
    try:
        process = await trio.lowlevel.open_process(
            [sys.executable, "-I", "-S", reaper.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **_APART,
        )
    except OSError as error:
        return Run(err=bytearray(str(error).encode(errors="replace")))
    assert process.stdin and process.stdout and process.stderr

    async def collect(stream: trio.abc.ReceiveStream, kept: bytearray) -> None:
        async for data in stream:
            kept += data
            if seen.size > largest:
                seen.flooded = True
                limit.cancel()

    async def watch() -> None:
        """Now and then, since each look reads all of the output again."""
        looked_at = 0
        while True:
            await trio.sleep(_LOOK_S)
            if seen.size > looked_at and is_whole(seen):
                break
            looked_at = seen.size
        await trio.sleep(_LINGER_S)
        limit.cancel()

    try:
        with trio.move_on_at(deadline) as limit:
            order = {"argv": argv, "environment": dict(environment), "folder": str(folder)}
            await _send(process.stdin, order | {"yields": yields})
            while b"\n" not in seen.err and (data := await process.stderr.receive_some()):
                seen.err += data
            if seen.err.startswith(reaper.STARTED):
                del seen.err[: len(reaper.STARTED)]
                await on_start()
                seen.started = True
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(_send, process.stdin, text)
                    nursery.start_soon(watch)
                    async with trio.open_nursery() as reading:
                        reading.start_soon(collect, process.stdout, seen.out)
                        reading.start_soon(collect, process.stderr, seen.err)
                    nursery.cancel_scope.cancel()
    finally:
        with trio.move_on_after(_REAPER_LEAVES_S, shield=True):
            for stream in (process.stdin, process.stdout, process.stderr):
                await stream.aclose()
            await process.wait()
    before, mark, status = seen.err.rpartition(reaper.EXITED)
    if mark and status.removeprefix(b"-").isdigit() and len(status) < 12:
        seen.err, seen.status = before, int(status)
    return seen


async def _send(stream: trio.abc.SendStream, value: object) -> None:
    with suppress(trio.BrokenResourceError):
        await stream.send_all(json.dumps(value).encode() + b"\n")
