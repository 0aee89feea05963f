"""What all commands have, and the kinds of argument that several have."""

import os
from argparse import ArgumentParser, ArgumentTypeError
from datetime import datetime


class Commands:
    def __init__(self, parser: ArgumentParser) -> None:
        self._commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def parser_of(self, name: str) -> ArgumentParser | None:
        return self._commands.choices.get(name)

    def add(self, name: str, function: str, summary: str) -> ArgumentParser:
        """`function` is in a module of `commands/`."""
        added = self._commands.add_parser(name, help=summary, description=summary)
        added.add_argument("--json", action="store_true", help="print JSON")
        added.set_defaults(function=function, command=name, usage_error=added.error)
        return added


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
