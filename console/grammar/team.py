"""The command by which a project's memory is shared with a team."""

from .arguments import Commands, add_verb, add_yes, name, text

VERBS = ["status", "init", "join", "share", "rule", "sync", "install", "leave"]


def add_to(commands: Commands) -> None:
    team = commands.add("team", "team.team", "share memory through your team's PostgreSQL")
    add_verb(team, VERBS, default="status")
    team.add_argument(
        "names",
        nargs="*",
        type=name,
        metavar="NAME|ID|TIER",
        help="init, join: the project's name, by default its git remote; share, install: memories; "
        "rule: recovery, knowledge, skill or none",
    )
    team.takes_ids("names", "m", "share", "install")
    for option, meaning in (
        ("writer", "may read and write"),
        ("reader", "may only read"),
        ("remove", "may do neither"),
    ):
        team.add_argument(
            f"--{option}",
            action="append",
            type=text,
            default=[],
            metavar="ROLE",
            help=f"init: a database role that {meaning}",
        )
    team.add_argument(
        "--dry-run", action="store_true", help="share, rule, sync: only print what would be sent"
    )
    team.add_argument("--keep", action="store_true", help="leave: go on using teammates' memories")
    add_yes(team.add_argument)
