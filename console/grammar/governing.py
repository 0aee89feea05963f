"""Commands that decide about memories."""

from .arguments import Commands, add_verb, add_yes, moment, name, number, text
from .memories import ACTIONS, ID
from .parser import Parser

_REASON = "it is kept in the memory's history"


def add_to(commands: Commands) -> None:
    review = commands.add("review", "review.review", "list, show and decide what waits for you")
    add_verb(review, ["list", "show", "approve", "reject", "defer"], default="list")
    review.add_argument(
        "ids",
        nargs="*",
        type=name,
        metavar="ID",
        help="of memories or proposals; the beginning is enough",
    )
    review.takes_ids("ids", "mp", "show", "approve", "reject", "defer")
    review.add_argument("--reason", type=text, default="", metavar="TEXT", help=_REASON)
    review.add_argument("--deferred", action="store_true", help="list what you have put off")

    cases = commands.add("cases", "review.cases", "list the open cases, or show one")
    cases.add_argument("id", nargs="?", type=name, metavar="ID", help=ID)
    cases.takes_ids("id", "c")

    hints = commands.add(
        "hints", "review.hints", "let agents know of unpublished candidates, or not"
    )
    hints.add_argument("switch", type=name, choices=["on", "off"])

    def decision(verb: str, function: str, summary: str, needs: str = "") -> Parser:
        added = commands.add(verb, f"governing.{function}", summary)
        added.add_argument("id", type=name, metavar="ID", help=ID)
        added.takes_ids("id", "m")
        added.add_argument(
            "--reason",
            type=text,
            default="",
            metavar="TEXT",
            required=needs == "reason",
            help=_REASON,
        )
        added.add_argument(
            "--revision",
            type=number,
            metavar="N",
            required=needs == "revision",
            help="the one that you saw; it is refused if there is a newer",
        )
        return added

    edit = decision("edit", "edit", "make a new revision of a memory", needs="revision")
    edit.add_argument("--text", type=text, help="in place of what it says")
    edit.add_argument("--title", type=text, help="in place of its title")
    edit.add_argument("--when", type=text, metavar="CONDITION", help="when it applies")
    edit.add_argument("--limits", type=text, metavar="TEXT", help="where it does not")
    edit.add_argument("--on", type=text, metavar="ACTION", help=ACTIONS)
    files = edit.add_mutually_exclusive_group()
    files.add_argument("--file", action="append", metavar="PATH", help="in place of its files")
    files.add_argument(
        "--reanchor", action="store_true", help="it holds for its files as they are now"
    )

    for verb, summary in (
        ("dispute", "stop a memory's injection, until a person settles your counterexample"),
        ("dismiss", "settle a dispute and keep the memory"),
        ("revoke", "withdraw a memory, and keep its content from coming back"),
        ("restore", "bring back a memory that was withdrawn"),
    ):
        decision(verb, "decide", summary, needs="reason")
    supersede = decision("supersede", "supersede", "let another memory take the place of one")
    supersede.add_argument("--by", type=name, required=True, metavar="ID", help="the newer one")
    supersede.takes_ids("by", "m")
    expire = decision("expire", "expire", "end a memory, now or on a date")
    expire.add_argument("--on", type=moment, metavar="DATE", help="default: now")
    forget = decision(
        "forget", "forget", "erase a memory's text for good, with the events that hold it"
    )
    add_yes(forget.add_argument)
