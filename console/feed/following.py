"""Follow the live feed.

Pub/Sub may drop anything, so it only rings. The items are asked for by a cursor, and come from
the store. That is why none is missed or repeated, whatever happens to either side.
"""

import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace

import pynng
from msgspec import msgpack, structs

from ...bridges.hook_client import NotRunning
from ...protocol import paths
from ...protocol.errors import HardwonError
from ...protocol.news import Backlog, News, NewsPage
from ..client import Client
from ..home import feed_address
from ..sockets import dial

_LOOK_UP_MS = 200  # A blocked nng call notices neither Ctrl-C nor a new connection.
_GATHER_S = 0.03  # So that a burst is one request.


def follow(
    client: Client, project: int | None, since: float | None = None, after: str = ""
) -> Generator[News | None]:
    """The items of a project, or with None of all, and None about every 0.2 s without any.

    It begins behind the cursor `after`, or else at `since`, or else with the first `next`. Only
    that one raises HardwonError, if the request is refused or no supervisor can be started.
    """
    ask = Backlog(
        cwd=paths.real(client.cwd), by=client.by, project=project, since=since, after=after
    )
    page: NewsPage | None = client.ask(ask, NewsPage)
    with pynng.Sub0(
        topics=b"", recv_timeout=_LOOK_UP_MS, reconnect_time_min=50, reconnect_time_max=200
    ) as bell:
        dial(bell, feed_address(client.home))
        connections: list[int] = []
        is_behind = False
        while True:
            if page:
                yield from page.items
                ask, is_behind = structs.replace(ask, after=page.cursor), page.more
            rings = [] if page and page.more else _listen(bell)
            before, connections = connections, [pipe.id for pipe in bell.pipes]
            # A supervisor is started only to fetch the work that the last one told of. News of
            # Hardwon itself is no reason, so that cannot go round in a circle.
            has_left_some = bool(page and page.more) or any(news.project for news in rings)
            is_behind = is_behind or bool(rings) or connections not in (before, [])
            page = None
            if has_left_some or (is_behind and connections):
                with suppress(HardwonError, NotRunning, OSError):
                    asker = replace(client, starts=client.starts and has_left_some)
                    page = asker.ask(ask, NewsPage)
            if not (page and page.items):
                yield None


def _listen(bell: pynng.Sub0) -> list[News]:
    rings: list[News] = []
    with suppress(pynng.Timeout, pynng.TryAgain):
        rings.append(msgpack.decode(bell.recv(), type=News))
        time.sleep(_GATHER_S)
        while True:
            rings.append(msgpack.decode(bell.recv(block=False), type=News))
    return rings
