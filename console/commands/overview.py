"""`hardwon` alone."""

import time
from argparse import Namespace

from ...protocol.insight import GetOverview, Overview
from ...protocol.messages import Status
from ...protocol.text import ago, count
from ..client import Client
from ..colours import paint
from ..output import report
from ..status.next_step import NextStep, is_project, next_step, sites_here

_DAYS = 7


def overview(args: Namespace) -> None:
    client = Client.here()
    status, week = client.status(), client.about_project(GetOverview(days=_DAYS), Overview)
    step = next_step(client, status, week)
    hosts = {
        site.host: week.last_event_at.get(site.host) for site in sites_here(client.home, status)
    }
    if is_project(status):
        lines = [paint(status.root, "bold"), "", *_figures(status, week, hosts)]
    else:
        lines = [f"{status.root} is no project: it is in no repository, and no agent worked in it."]
    data = {
        "project": status.root if is_project(status) else None,
        "hosts": hosts,
        "status": status,
        "days": week.days,
        "waiting": week.waiting,
        "next": step,
    }
    report(args, data, *lines, "", *_advice(step), "", "`hardwon help` lists the commands.")


def _figures(status: Status, week: Overview, hosts: dict[str, float | None]) -> list[str]:
    def total(figure: str) -> int:
        return sum(getattr(day, figure) for day in week.days)

    memories = count(status.memories, "memory", "memories")
    held = f"{memories}, {count(status.work_records, 'record')} of work"
    if status.archived:
        held += f", {count(status.archived, 'archived section')}"
    learned = count(total("learned"), "recovery", "recoveries")
    rows = {
        "Hosts": [_host(*each) for each in hosts.items()] or [paint("none is connected", "yellow")],
        "Memory": [held],
        f"Last {_DAYS} days": [
            f"{count(total('events'), 'event')}; {learned} learned "
            f"and {total('reused'):,} handed back",
            f"{count(total('characters'), 'character')} injected, "
            f"{count(total('tokens'), 'token')} spent on reviews",
        ],
        "For review": [f"{week.waiting:,}"] if week.waiting else [],
        "Trouble": [paint(f"{actor}: {cause}", "red") for actor, cause in status.troubles.items()],
    }
    return [
        f"{'' if n else name:<12} {value}"
        for name, values in rows.items()
        for n, value in enumerate(values)
    ]


def _host(name: str, last_at: float | None) -> str:
    heard = paint(f"last event {ago(time.time() - last_at)}", "green") if last_at else ""
    return f"{name:<12} {heard or paint('no event here yet', 'dim')}"


def _advice(step: NextStep) -> list[str]:
    command = [f"      {paint(step.command, 'cyan')}"] if step.command else []
    return [f"{paint('Next:', 'bold')} {step.text}", *command]
