"""`help` and `version`."""

from argparse import Namespace

from ..colours import paint
from ..grammar import parser_of
from ..grammar.guide import GROUPS
from ..output import report


def guide(args: Namespace) -> None:
    # In `help history absorb` the first word is the command.
    text = parser_of(args.topic[0]).format_help().rstrip() if args.topic else _all_commands()
    report(args, {"help": text} if args.topic else {"groups": GROUPS}, text)


def _all_commands() -> str:
    width = max(len(names) for rows in GROUPS.values() for names in rows)
    lines = ["usage: hardwon [COMMAND] [--json]    A local memory for coding agents."]
    for wish, rows in GROUPS.items():
        lines += ["", paint(wish, "bold")]
        lines += [f"  {paint(names.ljust(width), 'cyan')}  {does}" for names, does in rows.items()]
    hint = "Commands act on this folder's project. `hardwon help COMMAND` has examples."
    return "\n".join([*lines, "", hint])


def version(args: Namespace) -> None:
    from ..install.update_check import own_version  # Here, because help does without it.

    number = own_version()
    report(args, {"version": number}, f"hardwon {number}")
