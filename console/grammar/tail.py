"""The options of `tail`."""

import re
import time
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from .arguments import moment, name, text

_KINDS = ("event", "card", "notice", "denial", "memory", "review", "start", "restart", "down")
_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


def _since(argument: str) -> float:
    if found := re.fullmatch(r"([0-9]{1,9}) ?([smhdw])", name(argument)):
        return time.time() - int(found[1]) * _SECONDS[found[2]]
    try:
        return moment(argument)
    except ArgumentTypeError:
        raise ArgumentTypeError(
            "give a span such as 10m, 2h or 3d, or a date: 2030-12-31"
        ) from None


def add_options(tail: ArgumentParser, host: Callable[[str], str]) -> None:
    tail.add_argument("--since", type=_since, help="first replay from then: 10m, 2h, 3d or a date")
    tail.add_argument("--project", type=text, help="its number or its folder, or `all`")
    tail.add_argument("--host", type=host, action="append", help="only this host's")
    tail.add_argument(
        "--kind",
        type=name,
        action="append",
        choices=(*_KINDS, "set_aside", "failure", "success"),
        metavar="KIND",
        help=f"only {', '.join(_KINDS)}, set_aside, failure or success",
    )
