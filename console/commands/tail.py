"""`tail`."""

import os.path
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from ...protocol.errors import HardwonError, for_people_only
from ...protocol.messages import ListProjects, Project
from ...protocol.news import News
from ...protocol.text import count
from ..client import Client
from ..colours import paint
from ..feed.following import follow
from ..feed.lines import Lines
from ..output import report, say, write
from .projects import project_named


def tail(args: Namespace) -> None:
    client = Client.here()
    project, title = _chosen(client, args.project)
    lines, names = Lines(is_replay=args.since is not None), _Names(client)
    with suppress(KeyboardInterrupt), closing(follow(client, project, args.since)) as feed:
        for number, news in enumerate(feed):
            if not number and sys.stdout.isatty():
                say(args, paint(f"Following {title}. Press Ctrl-C to leave.", "dim"))
            if not news or (args.host and news.host not in args.host):
                continue
            wanted = [
                each
                for each in _objects(news)
                if not args.kind or {each.kind, each.outcome} & {*args.kind}
            ]
            if args.json:
                for each in wanted:
                    report(args, each)
            elif wanted:
                width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
                name = names.of(news.project) if project is None else None
                write(*lines.of(news, name, width))  # Unlike `say`, it ends with its reader.


def _chosen(client: Client, name: str | None) -> tuple[int | None, str]:
    if name is None:
        status = client.status()
        return status.project, status.root
    for_people_only(client.by, "follow other projects")
    if name == "all":
        return None, "all projects"
    project = project_named(client.about_project(ListProjects(), list[Project]), name)
    return project.id, ", ".join(project.roots)


def _objects(news: News) -> Iterator[News]:
    """Readers of JSON also get each card as an object of its own."""
    if news.kind != "card":
        yield news
    for card in news.cards:
        text = f"{card.memory or card.title}, {count(card.characters, 'character')}"
        yield replace(news, kind="card", memory=card.memory, text=text, outcome=None, cards=())


@dataclass
class _Names:
    client: Client
    _known: dict[int | None, str] = field(default_factory=lambda: {None: ""})

    def of(self, project: int | None) -> str:
        if project not in self._known:
            with suppress(HardwonError):
                for each in self.client.about_project(ListProjects(), list[Project]):
                    self._known[each.id] = os.path.basename("".join(each.roots[-1:]))
        return self._known.setdefault(project, str(project))
