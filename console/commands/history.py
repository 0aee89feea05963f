"""`history`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from msgspec import to_builtins

from ...protocol.batches import Absorbed, Account, GetAbsorbed, ListBatches, StartBatch
from ...protocol.errors import HardwonError
from ...protocol.messages import Status
from ...protocol.text import count
from ..asking import require_yes
from ..client import Client
from ..history import views
from ..history.requests import cancel_all, running_batches
from ..history.survey import Limits, Plan, Survey
from ..history.waiting import wait_for
from ..home import holds_many_projects
from ..output import complain, report, say
from . import stumbles
from .history_review import review

_TOP_STUMBLES = 5


def history(args: Namespace) -> None:
    if args.verb != "review" and (
        args.dry_run or args.publish or args.provider or args.endpoint or args.model
    ):
        args.usage_error("those options go with `review`; `scan` shows what `absorb` would read")
    verbs = {
        "scan": _scan,
        "absorb": _absorb,
        "status": _status,
        "cancel": _cancel,
        "review": review,
    }
    verbs[args.verb](args, Client.here())


def _scan(args: Namespace, client: Client) -> None:
    plan = _plan(args, client)
    report(args, plan._asdict(), *_plan_lines(args, plan))


def _plan(args: Namespace, client: Client) -> Plan:
    checkout = _switched_on(client).root
    if holds_many_projects(checkout):
        raise HardwonError(f"{checkout} holds many projects. Run this in the folder of one.")
    limits = Limits(args.max_files, args.max_file_size, args.max_size, args.max_commits)
    before = client.about_project(GetAbsorbed(), Absorbed)
    return Survey(client.home, checkout, client.by, limits, before).plan(args.names)


def _switched_on(client: Client) -> Status:
    if (status := client.status()).is_off:
        raise HardwonError("Hardwon is off here. Run `hardwon on` first.")
    return status


def _plan_lines(args: Namespace, plan: Plan) -> list[str]:
    lines = views.to_be_read(plan.items, args.all) or ["Nothing new is there to be read."]
    if plan.unchanged:
        lines.append(f"Read before, and unchanged: {plan.unchanged:,}.")
    if plan.outdated:
        lines.append(f"The old text of {count(len(plan.outdated), 'file')} is to go.")
    return lines + views.coverage(plan.left_out, args.all)


def _absorb(args: Namespace, client: Client) -> None:
    """A batch that is under way is finished first, as it was frozen."""
    finished: list[Account] = []
    for batch in reversed(running_batches(client)):
        say(args, f"Resuming {batch.id}.")
        finished.append(_wait_for(args, client, batch.id))
    plan = _plan(args, client)
    if plan.items or plan.outdated or not finished:
        say(args, *_plan_lines(args, plan))
    if plan.items or plan.outdated:
        require_yes(
            args,
            "Read this now? No model is called.",
            "Nothing new was read. To go ahead, add --yes.",
        )
        id_, items = f"b_{os.urandom(5).hex()}", plan.items + plan.outdated
        client.about_project(StartBatch(id=id_, items=items, left_out=plan.left_out), object)
        finished.append(_wait_for(args, client, id_, plan))
    top = stumbles.ranked(client, Path(client.status().root))[:_TOP_STUMBLES]
    lines = [line for at, each in enumerate(top, 1) for line in stumbles.lines_of(at, each, "")]
    if top:
        lines = ["", "Top stumbles:", *lines, "Make rules of them with `hardwon stumbles`."]
    data = {
        "batches": finished,
        "unchanged": plan.unchanged,
        "left_out": plan.left_out,
        "stumbles": to_builtins(top),
    }
    report(args, data, *lines)


def _account(client: Client, id_: str) -> Account:
    return client.about_project(ListBatches(id=id_, with_left_out=True), list[Account])[0]


def _wait_for(args: Namespace, client: Client, id_: str, plan: Plan | None = None) -> Account:
    _switched_on(client)
    try:
        wait_for(client, id_, shows_progress=sys.stderr.isatty() and not args.json)
    except KeyboardInterrupt:
        complain(f"{id_} goes on in the background. To stop it, run `hardwon history cancel`.")
        raise
    if (account := _account(client, id_)).state == "cancelled":
        raise HardwonError(f"{id_} was cancelled. Run this again to read the rest.")
    told = set(plan.left_out if plan else ())
    news = [each for each in account.left_out if each not in told]
    say(args, views.headline(account), *views.outcome(account), *views.coverage(news, args.all))
    return account


def _status(args: Namespace, client: Client) -> None:
    ids: list[str] = [name.strip().lower() for name in args.names]
    ids = ids or [each.id for each in client.about_project(ListBatches(), list[Account])]
    accounts = [_account(client, id_) for id_ in ids]
    lines: list[str] = []
    for account in accounts:
        lines += [views.headline(account), *views.outcome(account)]
        if args.names or account is accounts[0]:
            lines += [f"  {line}" for line in views.coverage(account.left_out, args.all)]
    nothing = "Nothing has been absorbed here. See what there is with `hardwon history scan`."
    report(args, {"batches": accounts}, *(lines or [nothing]))


def _cancel(args: Namespace, client: Client) -> None:
    ids = cancel_all(client, [name.strip().lower() for name in args.names])
    said = f"Cancelled {', '.join(ids)}. What was done stays, and the same command does the rest."
    report(args, {"cancelled": ids}, said if ids else "No batch is running.")
