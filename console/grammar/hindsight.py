"""The command that sends published knowledge to a Hindsight server."""

from .arguments import Commands, add_verb, add_yes, text


def add_to(commands: Commands) -> None:
    hindsight = commands.add(
        "hindsight", "hindsight.hindsight", "keep published knowledge in a bank of Hindsight"
    )
    verbs = ["enable", "status", "sync", "disable"]
    add_verb(hindsight, verbs, default="status")
    hindsight.add_argument(
        "url", nargs="?", type=text, metavar="URL", help="of the server; default: the last one"
    )
    hindsight.add_argument(
        "--dry-run", action="store_true", help="only show what would leave or be deleted"
    )
    add_yes(hindsight.add_argument)
    enable = hindsight.add_argument_group("enable")
    enable.add_argument(
        "--bank", type=text, metavar="NAME", help="default: one of this project's own"
    )
    enable.add_argument(
        "--key-file", metavar="FILE", help="holds the API key; default: $HINDSIGHT_API_KEY"
    )
    enable.add_argument(
        "--configure",
        action="store_true",
        help="change the settings of an existing bank, so that a write calls no model",
    )
    hindsight.add_argument_group("sync").add_argument(
        "--retry", action="store_true", help="give what is parked three more attempts"
    )
    hindsight.add_argument_group("disable").add_argument(
        "--delete", action="store_true", help="also delete there all that was sent"
    )
