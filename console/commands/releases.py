"""`release`."""

import sys
from argparse import Namespace

from msgspec import structs

from ...protocol.errors import for_people_only
from ...protocol.releases import (
    BeginRollback,
    Compare,
    Comparison,
    CreateRelease,
    GetManifest,
    ListReleases,
    Release,
    SwitchDaily,
)
from ..asking import require_yes
from ..client import Client
from ..markdown import places
from ..output import report, say
from ..releases import requests, views

_PRINTED = 20  # Of each kind, without --all.


def release(args: Namespace) -> None:
    verb, least, most, takes = {
        "list": (_list, 0, 0, "no release"),
        "create": (_create, 0, 0, "no name; it gives the release an id"),
        "show": (_show, 0, 1, "one release"),
        "diff": (_diff, 0, 2, "at most two releases"),
        "rollback": (_rollback, 1, 1, "one release: its id, a date, or last"),
        "daily": (_daily, 1, 1, "on or off"),
    }[args.verb]
    if not least <= len(args.names) <= most or not all(args.names):
        args.usage_error(f"{args.verb} takes {takes}")
    if args.verb != "rollback" and (args.dry_run or args.reason or args.yes):
        args.usage_error("--dry-run, --reason and --yes are for rollback")
    verb(args, Client.here())


def _most(args: Namespace) -> int:
    return sys.maxsize if args.all or args.json else _PRINTED


def _list(args: Namespace, client: Client) -> None:
    found, daily = client.about_project(ListReleases(), tuple[list[Release], bool])
    lines = [*map(views.line_of, found[: _most(args)]), *views.more(len(found) - _most(args))]
    report(
        args,
        {"releases": found, "daily": daily},
        *(lines or ["This project has no release. Make one with `hardwon release create`."]),
        f"Daily releases are {'on' if daily else 'off'}.",
    )


def _create(args: Namespace, client: Client) -> None:
    client.settle()
    made, is_new = client.about_project(CreateRelease(), tuple[Release, bool])
    unchanged = f"Nothing has changed since {views.in_short(made)}, so no release was made."
    data = structs.asdict(made) | {"created": is_new}
    report(args, data, f"Released {views.line_of(made)}" if is_new else unchanged)


def _show(args: Namespace, client: Client) -> None:
    request = GetManifest(name=next(iter(args.names), "last"))
    found, manifest = client.about_project(request, tuple[Release, str])
    lines = manifest.splitlines()
    entries = [{"id": i, "revision": int(r), "hash": h} for i, r, h in map(str.split, lines)]
    report(args, structs.asdict(found) | {"manifest": entries}, *lines)


def _daily(args: Namespace, client: Client) -> None:
    if (switch := args.names[0]) not in ("on", "off"):
        args.usage_error("daily takes on or off")
    client.about_project(SwitchDaily(on=switch == "on"), type(None))
    report(args, {"daily": switch == "on"}, f"Daily releases are {switch} in this project.")


def _diff(args: Namespace, client: Client) -> None:
    old, new, *_ = [*(args.names or ["last"]), ""]
    client.settle()
    compared = client.about_project(Compare(old=old, new=new), Comparison)
    kinds = {k: [c for c in compared.changes if views.kind_of(c) == k] for k in views.KINDS}
    texts = requests.texts_of(client, [c for each in kinds.values() for c in each[: _most(args)]])
    if args.json:
        listed = {
            kind: [
                {"id": c.id, "revisions": [c.before, c.after]} | structs.asdict(texts[c.id])
                for c in each
            ]
            for kind, each in kinds.items()
        }
        report(args, {"from": compared.old, "to": compared.new} | listed)
        return
    summary = ", ".join(f"{len(each):,} {kind}" for kind, each in kinds.items() if each)
    to = views.in_short(compared.new) if compared.new else "now"
    lines = [f"From {views.in_short(compared.old)} to {to}: {summary or 'nothing has changed'}."]
    for each in kinds.values():
        lines += (line for c in each[: _most(args)] for line in views.difference(c, texts[c.id]))
        lines += views.more(len(each) - _most(args))
    report(args, None, *lines)


def _rollback(args: Namespace, client: Client) -> None:
    for_people_only(client.by, "roll back")
    client.settle()
    compared = client.about_project(Compare(old=args.names[0]), Comparison)
    target, undo = compared.old, None
    steps = requests.preview(client, target.id, compared.changes)
    exports: list[str] = []
    doable = {step.id for step in steps if step.outcome != "left"}
    lines = [*views.steps_in_words(steps, _most(args), is_done=False)]
    if not doable:
        lines.append(f"There is nothing that a rollback to {views.in_short(target)} can change.")
    elif args.dry_run:
        lines.append("Nothing was changed.")
    else:
        if not args.yes:
            say(args, *lines)
            require_yes(
                args,
                f"Roll back to {views.in_short(target)}?",
                "Nothing was changed. To roll back, add --yes.",
            )
        undo = client.about_project(BeginRollback(release=target.id), str)
        # Only what the preview named: the person has not seen what came since.
        changes = [change for change in compared.changes if change.id in doable]
        done = [*requests.roll_back(client, target.id, changes, args.reason)]
        steps = [*done, *(step for step in steps if step.id not in doable)]
        exports = places.holding(client.home, [s.id for s in done if s.outcome == "taken_out"])
        lines = [
            *views.steps_in_words(steps, _most(args), is_done=True),
            *map(places.outdated, exports[: _most(args)]),
            *views.more(len(exports) - _most(args)),
            f"Rolled back to {views.in_short(target)}.",
            f"To undo it: `hardwon release rollback {undo}`.",
        ]
    outcomes = {
        o: [s for s in steps if s.outcome == o] for o in ("taken_out", "brought_back", "left")
    }
    report(args, {"release": target, "undo": undo, "exports": exports} | outcomes, *lines)
