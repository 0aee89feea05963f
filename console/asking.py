"""Questions to the person at the terminal."""

import sys
from argparse import Namespace
from typing import TypeVar

from ..protocol.errors import HardwonError
from ..protocol.text import plain
from .colours import is_terminal

Choice = TypeVar("Choice", bound=str)

NOT_CHANGED = "Nothing was changed. To go ahead, add --yes."
NOT_ERASED = "Nothing was erased. This cannot be undone; to do it, add --yes."


def can_ask(args: Namespace) -> bool:
    return not args.json and is_terminal(sys.stdin) and is_terminal(sys.stdout)


def confirmed(args: Namespace, question: str) -> bool | None:
    """None if there is nobody to ask."""
    if not can_ask(args):
        return None
    print(f"{plain(question)} [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def require_yes(args: Namespace, question: str, refusal: str = NOT_CHANGED) -> None:
    """Returns only if --yes was given, or the person says so."""
    if not (args.yes or confirmed(args, question)):
        raise HardwonError(refusal)


def chosen(question: str, choices: tuple[Choice, ...]) -> Choice | None:
    """The beginning of a choice is enough. None if the answer is none of them."""
    print(f"{plain(question)} [{'/'.join(choices)}] ", end="", flush=True)
    answer = sys.stdin.readline().strip().lower()
    return next((each for each in choices if answer and each.startswith(answer)), None)
