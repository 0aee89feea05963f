"""`search` and `show`."""

import time
from argparse import Namespace

from msgspec import to_builtins

from ...protocol import cards
from ...protocol.memory import UNREPEATABLE, Memory, Source
from ...protocol.messages import Dossier, Search, Show
from ...protocol.text import count, date
from ..client import Client
from ..output import report

_SOURCES_LISTED = 10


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
    lines = [f"{memory.id}  {memory.tier:<9}  {memory.body.title}" for memory in found]
    report(args, {"results": found}, *(lines or ["Nothing in this project's memory matches."]))


def show(args: Namespace) -> None:
    dossier = Client.here().about_project(Show(id=args.id), Dossier)
    memory, sources = dossier.memory, dossier.sources
    lines = [in_full(memory), "", f"State: {memory.state}, revision {memory.revision}"]
    if memory.body.error and not memory.body.fix:
        lines += ["", "For this error:", cards.quoted(memory.body.error)]
    lines += ["", f"{count(len(sources), 'source')}:", *map(_source, sources[:_SOURCES_LISTED])]
    if dossier.events:
        lines += ["", "What it last rested on:"]
        lines += [f"  {date(e.at)}  {e.outcome:<9}  {e.gist}" for e in dossier.events]
    lines += ["", "History:", *(f"  {date(d.at)}  {d.action} by {d.by}" for d in dossier.history)]
    data = to_builtins(dossier)
    report(args, data.pop("memory") | data, *lines)


def in_full(memory: Memory) -> str:
    lines = [cards.headline(memory, time.time()), cards.content(memory.body)]
    approve = f"until you run `hardwon review approve {memory.id}`"
    if memory.hold in UNREPEATABLE:
        lines.append(f"Found by search only: it is made of {memory.hold}.")
    elif memory.hold:
        lines.append(f"It {memory.hold}, so it is found by search only {approve}.")
    elif memory.tier == "candidate":
        lines.append(f"No person has confirmed it, so it is found by search only {approve}.")
    return "\n".join(lines)


def _source(source: Source) -> str:
    verdict = source.evidence if source.worked else "did not work"
    return f"  {date(source.at)}  {verdict}  {source.conversation or source.label}"
