"""`search` and `show`."""

from argparse import Namespace

from msgspec import to_builtins

from ...protocol.memory import Memory
from ...protocol.messages import Dossier, Search, Show
from .. import views
from ..client import Client
from ..output import report


def search(args: Namespace) -> None:
    request = Search(
        query=" ".join(args.query),
        limit=args.limit,
        tiers=tuple(args.tier),
        state=args.state,
        kind=args.kind,
        tool=args.tool,
        file=args.file,
    )
    found = Client.here().about_project(request, list[Memory])
    lines = list(map(views.memory_line, found))
    report(args, {"results": found}, *(lines or ["Nothing in this project's memory matches."]))


def show(args: Namespace) -> None:
    dossier = Client.here().about_project(Show(id=args.id), Dossier)
    data = to_builtins(dossier)
    report(args, data.pop("memory") | data, *views.dossier(dossier))
