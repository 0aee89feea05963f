"""The command that keeps releases of the active knowledge."""

from .arguments import Commands, add_verb, add_yes, name, text

VERBS = ["list", "create", "show", "diff", "rollback", "daily"]


def add_to(commands: Commands) -> None:
    release = commands.add(
        "release", "releases.release", "record the active knowledge, compare it, or go back to it"
    )
    add_verb(release, VERBS, default="list")
    release.add_argument(
        "names",
        nargs="*",
        type=name,
        metavar="RELEASE",
        help="an id or its beginning, a date, or last; for daily, on or off",
    )
    release.add_argument(
        "--all", action="store_true", help="print each line, not just 20 of a kind"
    )
    rollback = release.add_argument_group("rollback")
    rollback.add_argument(
        "--reason", type=text, default="", metavar="TEXT", help="agents are told it"
    )
    add_yes(rollback.add_argument)
    rollback.add_argument("--dry-run", action="store_true", help="only say what it would do")
