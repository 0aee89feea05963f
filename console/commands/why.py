"""`why`."""

import time
from argparse import Namespace

from ...protocol.messages import Why
from ...protocol.packs import Pack
from ...protocol.text import ago, count
from ..client import Client
from ..output import report

_MOST_HELD = 8


def why(args: Namespace) -> None:
    pack = Client.here().about_project(Why(text=" ".join(args.text)), Pack)
    if not pack.about:
        report(args, pack, "Nothing has called for a memory here yet. Try: hardwon why TEXT")
        return
    lines = [
        pack.about if args.text else f"{ago(time.time() - pack.at).capitalize()}: {pack.about}"
    ]
    lines.append(
        f"{'Would send' if args.text else 'Sent'} {count(len(pack.text), 'character')}."
        if pack.text
        else "Silence."
    )
    for shown in pack.shown:
        lines += [f"  shown  {shown.memory or ''}  {shown.title}", f"         it {shown.why}"]
    for held in pack.held[:_MOST_HELD]:
        lines += [
            f"  held   {held.memory or ''}  {held.title}",
            f"         it {held.why}, but {held.rule}",
        ]
    if not (pack.shown or pack.held):
        lines.append("  No memory shares a telling word with it, or is for its fault.")
    report(args, pack, *lines)
