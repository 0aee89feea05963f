"""The one most useful thing to do next in a project.

A check imports what it needs only when its turn comes, so that most answers cost little.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ...protocol.batches import Account, ListBatches
from ...protocol.errors import HardwonError
from ...protocol.insight import Overview
from ...protocol.messages import ListStumbles, Status, Stumble
from ...protocol.text import count
from ..client import Client
from ..home import holds_many_projects
from ..install import sites

_STUMBLES = 10

Kind = Literal[
    "install", "on", "enter", "trust", "start", "doctor", "review", "absorb", "stumbles", "look"
]


class NextStep(Struct, frozen=True):
    kind: Kind
    text: str
    command: str = ""
    host: str = ""
    number: int = 0


def is_project(status: Status) -> bool:
    """Any folder has a status, though outside git it is a project only once it is used."""
    is_used = status.events or status.memories or status.archived or status.is_off
    return bool(is_used) or Path(status.root, ".git").exists()


def sites_here(home: Path, status: Status) -> list[sites.Site]:
    return sites.serving(home, Path(status.root))


def next_step(client: Client, status: Status, overview: Overview) -> NextStep:
    return next(_steps(client, status, overview))


def _steps(client: Client, status: Status, overview: Overview) -> Iterator[NextStep]:
    """The most pressing first."""
    if status.is_off:
        yield NextStep("on", "Hardwon is off here, and records nothing.", "hardwon on")
    if not (installed := sites_here(client.home, status)):
        yield NextStep("install", "Connect the hosts of your agents.", "hardwon install")
    if not is_project(status):
        text = "Change to a project's folder, or start an agent here. This lists your projects:"
        yield NextStep("enter", text, "hardwon project")
    if status.troubles:  # Before the hosts, since it may be why none is heard.
        failed = f"The {' and the '.join(status.troubles)} failed lately."
        yield NextStep("doctor", failed, "hardwon doctor")
    # One host that is heard is enough: the others may just not be used here.
    if not any(site.host in overview.last_event_at for site in installed):
        yield from _untrusted(installed, Path(status.root))
        text = "No event has come yet. Start a new conversation here; if none comes, find out why:"
        yield NextStep("start", text, "hardwon doctor")
    if number := overview.waiting:
        text = f"{count(number, 'thing waits', 'things wait')} for your decision."
        yield NextStep("review", text, "hardwon review", number=number)
    if not _has_absorbed(client, status):
        text = "Learn from this project's docs, git log and old conversations, with no model."
        yield NextStep("absorb", text, "hardwon history absorb")
    if number := _count_stumbles(client):
        text = f"{count(number, 'thing comes', 'things come')} up again and again."
        yield NextStep("stumbles", text, "hardwon stumbles", number=number)
    text = "Nothing needs you. Watch it work with `hardwon tail`, or look around in the browser:"
    yield NextStep("look", text, "hardwon web")


def _untrusted(installed: list[sites.Site], checkout: Path) -> Iterator[NextStep]:
    import shutil

    from ...bridges.hosts import HOSTS
    from ...bridges.settings.files import Draft

    for site in installed:
        bridge = HOSTS[site.host]
        try:
            # As in `doctor`: the files of a host that is not on PATH may not be the ones in use.
            if shutil.which(bridge.program) and (
                remedy := bridge.why_untrusted(Draft(), site.root, checkout)
            ):
                yield NextStep("trust", remedy, host=site.host)
        except (HardwonError, OSError):
            text = f"The settings of {site.host} cannot be read."
            yield NextStep("doctor", text, "hardwon doctor", host=site.host)


def _has_absorbed(client: Client, status: Status) -> bool:
    """Or is it a folder that cannot be?"""
    if status.archived or holds_many_projects(status.root):
        return True
    return bool(client.about_project(ListBatches(), list[Account]))


def _count_stumbles(client: Client) -> int:
    """Only the errors with a fix: finding habits takes seconds in a large store."""
    found = client.about_project(ListStumbles(top_faults=_STUMBLES), list[Stumble])
    return sum(bool(stumble.advice) for stumble in found)
