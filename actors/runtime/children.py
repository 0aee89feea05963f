"""Processes that end with the one that started them."""

import subprocess
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager

import trio


@asynccontextmanager
async def open_child(
    command: Sequence[bytes | str], stdout: int = subprocess.DEVNULL
) -> AsyncGenerator[trio.Process]:
    """The child watches its input, so it ends with this process even if this one is killed."""
    child = await trio.lowlevel.open_process(
        command, stdin=subprocess.PIPE, stdout=stdout, stderr=subprocess.DEVNULL
    )
    try:
        yield child
    finally:
        with trio.CancelScope(shield=True):
            child.kill()
            await child.wait()
            for pipe in filter(None, (child.stdin, child.stdout)):
                await pipe.aclose()
