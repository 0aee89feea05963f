"""`edit`, `dispute`, `dismiss`, `revoke`, `restore`, `supersede`, `expire` and `forget`."""

from argparse import Namespace
from pathlib import Path

from msgspec import structs

from ...protocol.errors import for_people_only
from ...protocol.governance import Action, Changes, Erasure, Govern, Receipt
from ...protocol.messages import Dossier, Show
from ...protocol.text import count
from .. import views
from ..asking import NOT_ERASED, require_yes
from ..client import Client
from ..erasing import Copies, erase, exports_of
from ..markdown import places
from ..note_files import check_length
from ..output import report, say
from ..skills.requests import files_left
from .notes import anchors

_FOR_THE_TEAM = "It is shared, so the hub and each teammate erase it too."


def receipt_line(receipt: Receipt) -> str:
    twins = (
        f" The same for {', '.join(receipt.twins)}, with the same words." if receipt.twins else ""
    )
    return f"{receipt.id}, revision {receipt.revision}: {receipt.action}.{twins}"


def _request(args: Namespace, action: Action) -> Govern:
    return Govern(id=args.id, action=action, reason=args.reason, revision=args.revision)


def _send(args: Namespace, request: Govern) -> None:
    receipt = (client := Client.here()).govern(request)
    left = files_left(client, receipt.id)
    is_outdated = receipt.state != "active" or request.action == "revise"
    exports = exports_of(client, receipt) if is_outdated else []
    report(
        args,
        structs.asdict(receipt) | {k: v for k, v in [("files", left), ("exports", exports)] if v},
        receipt_line(receipt),
        *(f"{file.path} was left as it is. {file.trouble}" for file in left),
        *map(places.outdated, exports),
    )


def decide(args: Namespace) -> None:
    _send(args, _request(args, args.command))


def supersede(args: Namespace) -> None:
    _send(args, structs.replace(_request(args, "supersede"), successor=args.by))


def expire(args: Namespace) -> None:
    _send(args, structs.replace(_request(args, "expire"), expires_at=args.on))


def edit(args: Namespace) -> None:
    files = None
    if args.file:
        files = anchors(args.file)
    elif args.reanchor:
        files = _as_they_are_now(args.id)
    changes = Changes(
        title=args.title,
        conclusion=args.text,
        conditions=args.when,
        limits=args.limits,
        on=args.on,
        files=files,
    )
    if changes == Changes():
        args.usage_error("say what to change, for example with --text or --when")
    check_length(*filter(None, [args.title, args.text, args.when, args.limits, args.on]))
    _send(args, structs.replace(_request(args, "revise"), changes=changes))


def _as_they_are_now(id_: str) -> dict[str, str]:
    """A file that is gone is dropped."""
    client = Client.here()
    checkout, memory = client.status().root, client.about_project(Show(id=id_), Dossier).memory
    files = (Path(checkout, name) for name in memory.body.files)
    return anchors(file for file in files if file.is_file())


def forget(args: Namespace) -> None:
    client = Client.here()
    for_people_only(client.by, "forget a memory")
    if not args.yes:
        memory = client.about_project(Show(id=args.id), Dossier).memory
        say(args, views.in_full(memory))
        if memory.scope == "team":
            say(args, _FOR_THE_TEAM)
        require_yes(args, "Erase this for good, with each event that holds its text?", NOT_ERASED)
    waiting = "Erasing it. Meanwhile hooks spool their events."
    receipt, erasure, copies = erase(
        client, _request(args, "forget"), lambda receipt: say(args, receipt_line(receipt), waiting)
    )
    data = structs.asdict(receipt) | structs.asdict(erasure) | copies._asdict()
    report(args, data, *_erased(erasure, copies))


def _erased(erasure: Erasure, copies: Copies) -> list[str]:
    records = count(erasure.work_records, "record")
    lines = [f"Erased, with {count(erasure.events, 'event')} and {records} of work."]
    if erasure.also_held_by:
        lines.append(f"These hold some of its text, and stay: {', '.join(erasure.also_held_by)}")
    if named := copies.named():
        lines += ["These copies may still hold it:", *(f"  {copy}" for copy in named)]
    if copies.exports:
        lines.append("Export again to take it out of the Markdown. Git keeps what was committed.")
    return [*lines, "Your hosts' own transcripts are not Hardwon's to erase."]
