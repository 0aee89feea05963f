"""The overview: are the hosts connected, and what has come of it?"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ....bridges.hosts import HOSTS
from ....bridges.settings.files import Draft
from ....protocol.errors import HardwonError
from ....protocol.insight import GetOverview, Overview
from ....protocol.messages import ListStumbles, Stumble
from ...install.sites import Site
from ...status.next_step import sites_here
from ..visit import View, Visit

_SPANS = (7, 30, 90)  # Days.
_STUMBLES = 5


class Connection(NamedTuple):
    host: str
    state: str
    remedy: str
    last_at: float | None


def page(visit: Visit) -> View:
    days = visit.choice("days", _SPANS, 30)
    # The stumbles take as long as all the rest, and SQLite finds them on another core.
    with ThreadPoolExecutor(1) as pool:
        stumbles = pool.submit(visit.ask, ListStumbles(top_faults=_STUMBLES), list[Stumble])
        status, overview = visit.client.status(days), visit.ask(GetOverview(days=days), Overview)
        hosts = [
            _connection(site, Path(status.root), overview.last_event_at.get(site.host))
            for site in sites_here(visit.client.home, status)
        ]
    values = {"status": status, "overview": overview, "spans": _SPANS, "days": days, "hosts": hosts}
    return View("overview.html", values | {"stumbles": stumbles.result()})


def _connection(site: Site, root: Path, last_at: float | None) -> Connection:
    """Connected means that its hooks are in place and trusted, and that an event has come."""
    bridge = HOSTS[site.host]
    try:
        if not bridge.installed_hook(Draft(), site.root):
            return Connection(site.host, "hooks missing", "Run `hardwon doctor --fix`.", last_at)
        if remedy := bridge.why_untrusted(Draft(), site.root, root):
            return Connection(site.host, "not trusted", remedy, last_at)
    except (HardwonError, OSError) as error:
        return Connection(site.host, "settings unreadable", str(error), last_at)
    if not last_at:
        return Connection(site.host, "no event yet", "Start a conversation in this project.", None)
    return Connection(site.host, "connected", "", last_at)
