"""`export`."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from msgspec import json, structs

from ...protocol import paths
from ...protocol.errors import for_people_only
from ...protocol.exports import Exported, ExportPage
from ...protocol.messages import Export
from ...protocol.releases import Change
from ...protocol.text import count
from ..client import Client
from ..markdown import blocks, files, places, wording
from ..note_files import line_of
from ..output import report
from ..releases.requests import texts_of

_NAMED = 20  # Files.


def export(args: Namespace) -> None:
    has_place = args.to is not None or args.into is not None
    if has_place and args.format != "markdown":
        args.usage_error("--to and --into need --format markdown")
    if (has_place or args.dry_run) and not (args.to or args.into):
        args.usage_error("name a folder with --to, or a file with --into")
    if args.into and args.into.endswith(("/", os.sep)):
        args.usage_error("--into takes a file. For a folder of files, use --to")
    client = Client.here()
    if has_place:
        _to_files(args, client)
        return
    if args.format == "jsonl":
        for _, memories in _pages(client, published=False):
            sys.stdout.buffer.write(json.Encoder().encode_lines(map(line_of, memories)))
    else:
        text = blocks.marked(wording.document(_published(client)[1]))
        sys.stdout.buffer.write(
            json.encode({"markdown": text}) + b"\n" if args.json else text.encode()
        )
    sys.stdout.flush()


def _pages(client: Client, published: bool) -> Iterator[tuple[list[str], list[Exported]]]:
    """Each with the project's folders. The last is empty."""
    client.settle()
    after = 0
    while True:
        page = client.about_project(Export(after=after, published=published), ExportPage)
        yield page.roots, (memories := json.decode(page.memories, type=list[Exported]))
        if not memories:
            return
        after = max(memory.number for memory in memories)


def _published(client: Client) -> tuple[list[str], list[Exported]]:
    """The project's folders, and its knowledge as it may leave: it is for a repository."""
    # Here, because no other format needs them.
    from ...actors import sharing
    from ...actors.privacy.redactor import Redactor
    from ...actors.privacy.rules import load_rules

    pages, home = [*_pages(client, published=True)], paths.real(str(Path.home()))
    roots, redactor = pages[0][0], Redactor(load_rules())
    rewrite = sharing.without_own_folders([*roots, client.status().root], home)
    return roots, [
        structs.replace(memory, body=sharing.cleaned(memory.body, redactor, rewrite))
        for _, memories in pages
        for memory in memories
    ]


def _to_files(args: Namespace, client: Client) -> None:
    def known_among(ids: list[str]) -> set[str]:
        return set(texts_of(client, [Change(id_, 0, 0) for id_ in ids]))

    for_people_only(client.by, "export into files that instruct agents")
    files.check_links(place := Path(args.to or args.into), Path(client.status().root))
    roots, memories = _published(client)
    if not args.dry_run:  # First, as one that is cut off leaves files too.
        places.note(client.home, roots[0], place)
    if args.to:
        pages = {memory.id: wording.page(memory) for memory in memories}
        done = files.to_folder(place, pages, known_among, args.dry_run)
    else:
        done = files.into_file(place, wording.document(memories), args.dry_run)
    verbs = ("Would write", "Would remove") if args.dry_run else ("Wrote", "Removed")
    lines: list[str] = []
    for verb, names in zip(verbs, (done.written, done.removed), strict=True):
        lines += (
            f"{verb} {name}."
            for name in (names if len(names) <= _NAMED else [count(len(names), "file")])
        )
    lines += (f"Left {name}. {why}" for name, why in done.left.items())
    data = {"memories": len(memories)} | structs.asdict(done)
    report(args, data, *(lines or [f"{args.to or args.into} is up to date."]))
