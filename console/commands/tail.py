"""`tail`."""

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress

import pynng
from msgspec import msgpack

from ...protocol.errors import HardwonError
from ...protocol.messages import Backlog, News
from ..client import Client
from ..home import feed_address
from ..output import report, say
from ..sockets import dial

_LOOK_UP_MS = 200  # A blocked nng call notices neither Ctrl-C nor a new connection.


def tail(args: Namespace) -> None:
    client, began = Client.here(), int(time.time() * 1e6)
    status = client.status()
    say(args, f"Following {status.root}. Press Ctrl-C to leave.")
    with suppress(KeyboardInterrupt):
        for news in _follow(client, began):
            if news.project in (None, status.project):
                report(args, news, _line(news))


def _follow(client: Client, last: int) -> Iterator[News]:
    """Pub/Sub drops items, so a gap and a new connection each lead to asking for the backlog."""
    with pynng.Sub0(
        topics=b"",
        recv_timeout=_LOOK_UP_MS,
        recv_buffer_size=1024,
        reconnect_time_min=50,
        reconnect_time_max=200,
    ) as feed:
        dial(feed, feed_address(client.home))
        connections: list[int] = []
        while True:
            items: list[News] = []
            with suppress(pynng.Timeout):
                items = [msgpack.decode(feed.recv(), type=News)]
            before, connections = connections, [pipe.id for pipe in feed.pipes]
            if connections and (connections != before or any(n.follows > last for n in items)):
                with suppress(HardwonError, OSError):
                    items = client.ask(Backlog(after=last), list[News]) + items
            for news in items:
                if news.number > last:
                    last = news.number
                    yield news


def _line(news: News) -> str:
    clock = time.strftime("%H:%M:%S", time.localtime(news.at))
    who = news.host or news.actor or ("curator" if news.project else "supervisor")
    what = news.outcome or ("" if news.kind == "event" else news.kind.replace("_", " "))
    return f"{clock}  {who:<11}  {what:<9}  {news.text}"
