"""`status` and `stop`."""

from argparse import Namespace

from ...protocol.messages import LOSSES, Status
from ...protocol.text import count
from ..client import Client
from ..home import data_folder
from ..opening.consoles import Consoles
from ..output import report
from ..status import effects


def status(args: Namespace) -> None:
    client = Client.here()
    now = client.status(args.days)
    rows = {
        "Project": f"{now.root} (off until `hardwon on`)" if now.is_off else now.root,
        "Events": f"{now.events:,} ({now.pending:,} pending)",
        "Memories": f"{now.memories:,}, and {count(now.work_records, 'record')} of work",
        **({"Archived": count(now.archived, "section")} if now.archived else {}),
        "Cards shown": f"{now.cards:,}",
        "Supervisor": f"pid {now.pid}",
        "Data": str(client.home),
    }
    lines = [f"{name:<12} {value}" for name, value in rows.items()]
    if now.effects:
        lines += ["", *effects.lines_of(now.effects)]
    if warnings := _warnings(now):
        lines += ["", *warnings]
    report(args, now, *lines)


def _warnings(now: Status) -> list[str]:
    warnings = [f"The {actor} failed lately: {cause}" for actor, cause in now.troubles.items()]
    if now.set_aside:
        warnings.append(
            f"{count(now.set_aside, 'event')} set aside after three crashes; see hardwon.log."
        )
    for cause, number in now.lost.items():
        warnings.append(f"Not recorded: {count(number, 'payload')} {LOSSES.get(cause, cause)}.")
    return warnings


def stop(args: Namespace) -> None:
    Consoles(data_folder()).stop()  # First, or an open page would start the next supervisor.
    pid = Client(data_folder(), "/").stop()
    report(args, {"stopped": pid}, f"Stopped pid {pid}." if pid else "No supervisor is running.")
