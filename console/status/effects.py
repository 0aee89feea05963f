"""The effects, as lines of `hardwon status`."""

from ...protocol.effects import Effects, Stretches
from ...protocol.text import count, date


def lines_of(effects: Effects) -> list[str]:
    followed = effects.followed
    groups = {"with a card": followed.with_card, "without a card": followed.without_card}
    if followed.card_came_later.failures:
        groups["card came later"] = followed.card_came_later
    began = followed.counted_since and f"counted only since {date(followed.counted_since)}"
    lines = [
        "Today" if effects.days == 1 else f"Last {effects.days:,} days",
        _row("Shown", count(effects.shown, "card")),
        _row("Declared used", f"{count(effects.declared_used, 'time')}, by the agent's own word"),
    ]
    if not any(group.failures for group in groups.values()):
        return [
            *lines,
            _row("What followed", f"{began}; no failure yet" if began else "no failure"),
        ]
    return [
        *lines,
        _row("What followed", _cells("failures", "no pass seen", "passed", "median tool calls")),
        *(_row(f"  {name}", _figures(group)) for name, group in groups.items()),
        *([f"  Failures are {began}."] if began else []),
        "  The groups are different failures, so they do not show what a card did.",
        "  `hardwon eval` makes a controlled comparison.",
    ]


def _row(name: str, value: str) -> str:
    return f"  {name:<18} {value}"


def _cells(failures: str, unpassed: str, passed: str, calls: str) -> str:
    return f"{failures:>8}  {unpassed:>12}  {passed:>6}  {calls:>17}"


def _figures(group: Stretches) -> str:
    counts = (f"{number:,}" for number in (group.failures, group.no_pass_seen, group.passed))
    return _cells(*counts, calls="-" if group.median_calls is None else f"{group.median_calls:g}")
