"""The team's affairs as lines for a person."""

import time

from msgspec import json

from ...protocol.exchange import Change, Synced, Target, TargetStatus
from ...protocol.text import ago, count
from ..colours import paint

_TIERS = {"recovery": "learned fixes", "knowledge": "notes", "skill": "promoted skills"}


def status(found: TargetStatus | None) -> list[str]:
    if not found:
        return ["This project is in no team. See `hardwon help team`."]
    target = found.target
    if not target.is_on:
        return [f"This project has left {target.label}. `hardwon team join` resumes it."]
    where = " ".join(f"{name}={value}" for name, value in target.address.items())
    when = ago(time.time() - found.synced_at) if found.synced_at else "never"
    lines = [
        f"Team      {target.label}",
        f"Hub       {where or 'where libpq looks by default'}",
        f"Synced    {when}",
        f"Memories  {found.copies:,} active; {count(found.due, 'change')} to send",
        rule(target),
        *_conflicts(found.conflicts),
    ]
    if found.trouble:
        lines.append(paint(f"The last sync failed. {found.trouble}", "yellow"))
    lines += (paint(f"{id_} is not sent: {why}.", "yellow") for id_, why in found.failing.items())
    return lines


def _conflicts(number: int) -> list[str]:
    return [f"{count(number, 'conflict')} to settle in `hardwon review`."] if number else []


def rule(target: Target) -> str:
    if not target.rule:
        return "Nothing leaves until you run `hardwon team share ID`, or set a `team rule`."
    return (
        f"This project's {' and '.join(_TIERS[tier] for tier in target.rule)} are shared unasked."
    )


def synced(done: Synced) -> list[str]:
    lines = [f"Received {done.new:,} new and {done.changed:,} changed. Sent {done.sent:,}."]
    lines += _conflicts(done.conflicts)
    if done.held:
        lines.append(f"{done.held:,} not in use until you confirm them in `hardwon review`.")
    if done.refused:
        lines.append(f"Passed over {done.refused:,} that cannot be read, or were forgotten here.")
    if done.hub_was_reset:
        lines.append("The hub had lost changes, and was offered all again.")
    if not done.may_write:
        lines.append("Your role may only read, so what you decide stays here.")
    return lines


def change(sent: Change) -> str:
    """As it is sent, so that nothing can be missing from what a person is shown."""
    return json.format(json.encode(sent), indent=2).decode()
