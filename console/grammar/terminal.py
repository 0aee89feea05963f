"""Commands by which a user finds their way, and sets Hardwon to their taste."""

from .arguments import Commands, add_verb, name, text


def add_to(commands: Commands) -> None:
    commands.add(
        "overview", "overview.overview", "show this project and the next step, as `hardwon` does"
    )
    guide = commands.add("help", "guide.guide", "list the commands, or explain one")
    guide.add_argument(
        "topic", nargs="*", type=name, metavar="COMMAND", help="default: list them all"
    )
    commands.add("version", "guide.version", "print Hardwon's version")
    completion = commands.add(
        "completion", "completion.script", "print the script by which a shell completes commands"
    )
    completion.add_argument("shell", type=name, choices=["bash", "zsh", "fish"])

    config = commands.add("config", "config.config", "list, explain and change the settings")
    verbs = ["list", "get", "set", "unset", "explain"]
    add_verb(config, verbs, default="list")
    config.add_argument(
        "key", nargs="?", type=text, metavar="KEY", help="a setting, or admin_environment.NAME"
    )
    config.add_argument(
        "values",
        nargs="*",
        type=text,
        metavar="VALUE",
        help="several make a list; that of a variable is asked for, or read from the input",
    )
