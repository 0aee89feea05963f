"""All that a command prints goes through here, so that stored text never drives the terminal."""

import sys
from argparse import Namespace
from contextlib import suppress

from msgspec import json

from ..protocol.text import plain
from .colours import for_terminal


def report(args: Namespace, data: object, *lines: str) -> None:
    """Print `data` if JSON was asked for, and `lines` if not. With no reader, the command ends."""
    if args.json:
        print(json.encode(data).decode(), flush=True)
    elif lines:
        write(*lines)


def say(args: Namespace, *lines: str) -> None:
    """Words on the way, for people only. A reader that has left must not leave work half done."""
    if lines and not args.json:
        with suppress(BrokenPipeError):
            write(*lines)


def write(*lines: str) -> None:
    print(for_terminal("\n".join(lines)), flush=True)


def complain(message: str) -> None:
    if sys.stderr:  # If it is closed, `print` would fall back on the output.
        with suppress(BrokenPipeError):
            print("hardwon:", " ".join(plain(message).split()), file=sys.stderr)
