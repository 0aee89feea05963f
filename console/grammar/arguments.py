"""What all commands have, and the kinds of argument that several have."""

import os
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Collection, Iterable, Mapping
from datetime import datetime

from .parser import Parser, Unused


class Commands:
    def __init__(self, wanted: str | None) -> None:
        self._wanted = wanted
        self.summaries: dict[str, str] = {}
        self.parsers: dict[str, Parser] = {}

    def add(self, name: str, function: str, summary: str) -> Parser:
        """`function` is in a module of `commands/`. The help also needs it in `guide.py`."""
        self.summaries[name] = summary
        if self._wanted not in (None, name):
            return Unused()
        self.parsers[name] = Parser(name, function, summary)
        return self.parsers[name]


def add_verb(parser: Parser, verbs: Iterable[str], default: str) -> None:
    parser.add_argument("verb", nargs="?", type=name, choices=list(verbs), default=default)


def check_options(args: Namespace, of_verbs: Mapping[str, Collection[str]]) -> None:
    """A usage error if an option is given that only other verbs take."""
    for option in (option for options in of_verbs.values() for option in options):
        value = getattr(args, option)
        is_given = value is not False and value not in (None, [])
        if is_given and option not in of_verbs.get(args.verb, ()):
            typed = "a URL" if option == "url" else f"--{option.replace('_', '-')}"
            verbs = " or ".join(f"`{verb}`" for verb in of_verbs if option in of_verbs[verb])
            args.usage_error(f"{typed} goes with {verbs}")


def add_yes(add: Callable[..., object]) -> None:
    """`add` is the `add_argument` of a parser, or of one of its groups."""
    add("--yes", action="store_true", help="do not ask")


def limit(argument: str) -> int:
    if not (argument.isdecimal() and 1 <= int(argument) <= 1000):
        raise ArgumentTypeError("give a number from 1 to 1000")
    return int(argument)


def number(argument: str) -> int:
    if not (argument.isdecimal() and len(argument) < 10):
        raise ArgumentTypeError("give a whole number")
    return int(argument)


def text(argument: str) -> str:
    return os.fsencode(argument).decode(errors="replace")


def name(argument: str) -> str:
    """An id, or one of some choices."""
    return text(argument).strip().lower()


def moment(argument: str) -> float:
    try:
        return datetime.fromisoformat(argument.strip()).timestamp()
    except (ValueError, OverflowError):
        raise ArgumentTypeError("give a date such as 2030-12-31, with a time if you like") from None
