"""`export`."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from msgspec import json, structs

from ...protocol.errors import for_people_only
from ...protocol.memory import Memory
from ...protocol.messages import Export
from ...protocol.releases import Change
from ...protocol.text import count
from ..client import Client
from ..markdown import blocks, files, wording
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
    client = Client.here()
    if has_place:
        _to_files(args, client)
        return
    if args.format == "jsonl":
        sys.stdout.buffer.writelines(json.encode(line_of(m)) + b"\n" for m in _memories(client))
    else:
        text = blocks.marked(wording.document(_published(client)))
        sys.stdout.buffer.write(
            json.encode({"markdown": text}) + b"\n" if args.json else text.encode()
        )
    sys.stdout.flush()


def _memories(client: Client) -> Iterator[Memory]:
    after = 0
    while page := client.about_project(Export(after=after), list[tuple[int, Memory]]):
        yield from (memory for _, memory in page)
        after = page[-1][0]


def _published(client: Client) -> list[Memory]:
    client.settle()
    return list(filter(wording.is_exported, _memories(client)))


def _to_files(args: Namespace, client: Client) -> None:
    def known_among(ids: list[str]) -> set[str]:
        return set(texts_of(client, [Change(id_, 0, 0) for id_ in ids]))

    for_people_only(client.by, "export into files that instruct agents")
    memories = _published(client)
    if args.to:
        pages = {memory.id: wording.page(memory) for memory in memories}
        done = files.to_folder(Path(args.to), pages, known_among, args.dry_run)
    else:
        checkout = Path(client.status().root)
        done = files.into_file(Path(args.into), wording.document(memories), checkout, args.dry_run)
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
