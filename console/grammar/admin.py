"""Commands by which a model may be paid."""

from argparse import BooleanOptionalAction
from collections.abc import Callable

from ...bridges.hosts import SESSION_VARIABLES as HOSTS
from ...protocol.admin import ENDPOINT, ReviewTerms
from .arguments import Commands, add_verb, add_yes, name, number, text


def add_to(commands: Commands) -> None:
    admin = commands.add("admin", "admin.admin", "have a model review finished work, on a budget")
    verbs = ["status", "enable", "disable", "run", "retry"]
    add_verb(admin, verbs, default="status")
    admin.add_argument(
        "names",
        nargs="*",
        type=name,
        metavar="HOST|PACKET",
        help="the hosts whose work is reviewed, by default the installed ones; or what to retry",
    )
    admin.takes_ids("names", "r", "retry")
    add_reviewer_options(admin.add_argument)
    _add_term(admin.add_argument, "stages", "finished stages before a review is due, 1 to 20")
    _add_term(admin.add_argument, "daily", "tokens a day, for all the hosts of this project")
    admin.add_argument("--summaries", action=BooleanOptionalAction, help="summarise each stage")
    admin.add_argument("--dry-run", action="store_true", help="run: only print what would be sent")
    admin.add_argument(
        "--saved",
        action="store_true",
        help="retry: only validate the saved reply again, with no call",
    )
    add_yes(admin.add_argument)


def add_reviewer_options(add: Callable[..., object]) -> None:
    add(
        "--provider",
        type=name,
        choices=[*HOSTS, ENDPOINT],
        help="whose program is run, if not the usual one",
    )
    add("--endpoint", type=text, metavar="URL", help="an OpenAI-compatible server")
    add(
        "--model",
        type=text,
        help="a name; `first` seen in this project, that of the `conversation`, or the `default`",
    )
    add(
        "--publish",
        action=BooleanOptionalAction,
        help="publish proven solutions and sourced facts without a person",
    )
    _add_term(add, "batch_input", "tokens that one call is sent, at most")
    _add_term(add, "batch_output", "tokens that its reply may have")


def _add_term(add: Callable[..., object], term: str, meaning: str) -> None:
    said = f"{meaning}; at first {getattr(ReviewTerms(), term):,}"
    add(f"--{term.replace('_', '-')}", type=number, metavar="N", help=said)
