"""Serve the console of one project on loopback, until a signal ends it."""

import signal
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import hypercorn.trio
import trio
from hypercorn.config import Config
from starlette.types import Receive, Scope, Send

from ...protocol.errors import HardwonError
from ..client import Client
from .access import AccessMiddleware, WebAccess
from .app import make_app

_LAST_PORT = "web.port"


def serve(client: Client, access: WebAccess, on_ready: Callable[[WebAccess], object]) -> None:
    async def run() -> None:
        with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
            await serve_until(client, access, on_ready, lambda: anext(signals))

    trio.run(run)


async def serve_until(
    client: Client,
    access: WebAccess,
    on_ready: Callable[[WebAccess], object],
    stopped: Callable[[], Awaitable[object]],
    on_visit: Callable[[str], None] = lambda path: None,
) -> None:
    """`on_visit` hears of each request that is let in."""

    async def noting(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            on_visit(scope["path"])
        await pages(scope, receive, send)

    pages = make_app(client, access)
    # Nobody bookmarks a panel, so it leaves the port of last time to others.
    if access.framed_by:
        listener = socket.create_server(("127.0.0.1", access.port))
    else:
        listener = _listen(client.home, access.port)
    access = replace(access, port=listener.getsockname()[1])
    config = Config()
    config.bind = [f"fd://{listener.detach()}"]
    config.loglevel, config.include_server_header = "WARNING", False
    config.graceful_timeout = 0.5  # A page that follows the feed never finishes.
    app: Any = AccessMiddleware(noting, access)
    on_ready(access)
    await hypercorn.trio.serve(app, config, shutdown_trigger=stopped)  # pyright: ignore


def _listen(home: Path, port: int) -> socket.socket:
    """If none is asked for, the port of last time is tried first, so that bookmarks last."""
    if port:
        try:
            return socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise HardwonError(f"Port {port} cannot be used: {error.strerror}.") from None
    with suppress(OSError, ValueError, OverflowError):
        return socket.create_server(("127.0.0.1", int((home / _LAST_PORT).read_text())))
    listener = socket.create_server(("127.0.0.1", 0))
    with suppress(OSError), (home / _LAST_PORT).open("x") as file:
        file.write(str(listener.getsockname()[1]))
    return listener
