"""The command that learns from a project's past."""

import re
from argparse import ArgumentTypeError

from .admin import add_reviewer_options
from .arguments import Commands, add_verb, add_yes, name, number

VERBS = ["scan", "absorb", "status", "cancel", "review"]


def _size(argument: str) -> int:
    if not (given := re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?(?:([kmg])i?)?b?", name(argument))):
        raise ArgumentTypeError("give a size such as 500K or 2M")
    return int(float(given[1]) * 1024 ** " kmg".index(given[2] or " "))


def add_to(commands: Commands) -> None:
    history = commands.add(
        "history",
        "history.history",
        "learn from this project's docs, source, git log and transcripts",
    )
    add_verb(history, VERBS, default="status")
    history.add_argument(
        "names",
        nargs="*",
        metavar="FILE|BATCH",
        help="files to read as well; for status and review, a batch",
    )
    history.takes_ids("names", "b", "status", "cancel", "review")
    add_yes(history.add_argument)
    history.add_argument("--all", action="store_true", help="name each file, not just a few")
    for option, kind, default, what in (
        ("files", number, "2000", "files"),
        ("file-size", _size, "2M", "of one file"),
        ("size", _size, "32M", "in all, not counting transcripts"),
        ("commits", number, "2000", "commits"),
    ):
        history.add_argument(
            f"--max-{option}",
            type=kind,
            default=default,
            metavar="N" if kind is number else "SIZE",
            help=f"the most {what}; default: {default}",
        )
    review = history.add_argument_group("review, which has a model read a batch")
    add_reviewer_options(review.add_argument)
    review.add_argument(
        "--calls", type=number, default=10, metavar="N", help="at most; default: 10"
    )
    review.add_argument(
        "--minutes", type=number, default=30, metavar="N", help="to begin them in; default: 30"
    )
    review.add_argument("--dry-run", action="store_true", help="only print the first call")
