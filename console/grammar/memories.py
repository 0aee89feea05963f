"""Commands that find, explain and store memories."""

from typing import get_args

from ...protocol.memory import Kind, State, Tier
from .arguments import Commands, limit, name, text

ACTIONS = "commit, pull request, release, or a command"
ID = "its beginning is enough"


def add_to(commands: Commands) -> None:
    search = commands.add("search", "search.search", "search this project's memory")
    search.add_argument(
        "query", nargs="+", type=text, metavar="QUERY", help="any text, such as an error"
    )
    search.add_argument("--limit", type=limit, default=10, metavar="N", help="default: 10")
    search.add_argument(
        "--tier",
        action="append",
        default=[],
        type=name,
        choices=get_args(Tier),
        metavar="TIER",
        help="%(choices)s",
    )
    search.add_argument(
        "--state",
        default="active",
        type=name,
        choices=get_args(State),
        metavar="STATE",
        help="%(choices)s; default: active",
    )
    search.add_argument(
        "--kind", default="", type=name, choices=get_args(Kind), metavar="KIND", help="%(choices)s"
    )
    search.add_argument("--tool", type=text, default="", help="only those whose command runs it")
    search.add_argument(
        "--file", type=text, default="", metavar="PATH", help="only those that name it"
    )

    show = commands.add("show", "search.show", "show a memory with its sources and history")
    show.add_argument("id", type=name, metavar="ID", help=ID)
    show.takes_ids("id", "mp")

    why = commands.add("why", "why.why", "explain the last injection or silence, or try a prompt")
    why.add_argument("text", nargs="*", type=text, metavar="TEXT", help="the prompt to try")

    stumbles = commands.add(
        "stumbles", "stumbles.stumbles", "rank what agents trip over again and again"
    )
    keep = stumbles.add_mutually_exclusive_group()
    keep.add_argument("--rule", type=limit, metavar="N", help="make that one a rule")
    keep.add_argument("--write", type=limit, metavar="N", help="add it to an instruction file")
    stumbles.add_argument(
        "--to", metavar="FILE", help="default: AGENTS.md, or CLAUDE.md if only that exists"
    )

    remember = commands.add("remember", "notes.remember", "store a note of your own")
    remember.add_argument("text", type=text, metavar="TEXT", help="the note")
    remember.add_argument(
        "--when", type=text, default="", metavar="CONDITION", help="when the note applies"
    )
    remember.add_argument("--on", type=text, default="", metavar="ACTION", help=ACTIONS)
    where = remember.add_mutually_exclusive_group()
    where.add_argument(
        "--file", action="append", default=[], metavar="PATH", help="a file that it is about"
    )
    where.add_argument("--everywhere", action="store_true", help="for all your projects")

    load = commands.add("import", "importing.import_notes", "store notes from a JSON Lines file")
    load.add_argument(
        "file", metavar="FILE", help="one object a line: key, title, text; error, command"
    )
    export = commands.add(
        "export", "export.export", "write out this project's memory, for `import` or as Markdown"
    )
    export.add_argument(
        "--format", type=name, choices=["jsonl", "markdown"], default="jsonl", help="default: jsonl"
    )
    place = export.add_mutually_exclusive_group()
    place.add_argument("--to", metavar="FOLDER", help="keep a Markdown file for each memory there")
    place.add_argument("--into", metavar="FILE", help="keep a marked block in it, as in AGENTS.md")
    export.add_argument("--dry-run", action="store_true", help="only name what would change")
