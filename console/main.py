"""The command line: its grammar, and how a command's end becomes an exit status."""

import argparse
import importlib
import io
import os
import sys
from typing import get_args

from ..bridges.hosts import HOSTS
from ..protocol.errors import HardwonError
from ..protocol.memory import Kind, State, Tier
from .output import complain


def _limit(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 1000):
        raise argparse.ArgumentTypeError("give a number from 1 to 1000")
    return int(text)


def _text(argument: str) -> str:
    return os.fsencode(argument).decode(errors="replace")


def _id(argument: str) -> str:
    return _text(argument).strip().lower()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hardwon",
        description="A local memory for coding agents: an error solved once is not solved twice.",
        epilog="Commands act on the project of the current folder. Begin with `hardwon demo`.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, function: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.add_argument("--json", action="store_true", help="print JSON")
        added.set_defaults(function=function)
        return added

    command("demo", "demo.demo", "watch a fix being learned and handed back, in a scratch project")
    for name, summary in (
        ("install", "add Hardwon's hooks to a host's settings"),
        ("uninstall", "remove them again; the memory stays"),
    ):
        hosts = command(name, f"hosts.{name}", summary)
        hosts.add_argument(
            "hosts",
            nargs="+",
            choices=HOSTS,
            type=str.lower,
            metavar="HOST",
            help=" or ".join(HOSTS),
        )

    command("status", "supervisor.status", "count this project's events and memories")
    command("stop", "supervisor.stop", "stop the supervisor; the next hook starts it again")
    command("tail", "tail.tail", "follow events, cards and restarts as they happen")

    search = command("search", "reading.search", "search this project's memory")
    search.add_argument("query", nargs="+", type=_text, metavar="QUERY")
    search.add_argument("--limit", type=_limit, default=10, metavar="N", help="default: 10")
    search.add_argument("--tier", action="append", default=[], choices=get_args(Tier))
    search.add_argument("--state", default="active", choices=get_args(State))
    search.add_argument("--kind", default="", choices=get_args(Kind))
    search.add_argument("--tool", type=_text, default="", help="only those whose command runs it")
    search.add_argument(
        "--file", type=_text, default="", metavar="PATH", help="only those that name it"
    )
    why = command("why", "why.why", "explain the last injection or silence, or try a prompt")
    why.add_argument("text", nargs="*", type=_text, metavar="TEXT")
    stumbles = command(
        "stumbles", "stumbles.stumbles", "rank what agents trip over again and again"
    )
    keep = stumbles.add_mutually_exclusive_group()
    keep.add_argument("--rule", type=_limit, metavar="N", help="make that one a rule")
    keep.add_argument("--write", type=_limit, metavar="N", help="add it to an instruction file")
    stumbles.add_argument(
        "--to", metavar="FILE", help="default: AGENTS.md, or CLAUDE.md if only that exists"
    )
    show = command("show", "reading.show", "show a memory with its sources and history")
    show.add_argument("id", type=_id, metavar="ID")

    remember = command("remember", "notes.remember", "store a note of your own")
    remember.add_argument("text", type=_text, metavar="TEXT")
    remember.add_argument(
        "--when", type=_text, default="", metavar="CONDITION", help="when the note applies"
    )
    remember.add_argument(
        "--file", action="append", default=[], metavar="PATH", help="a file that it is about"
    )
    remember.add_argument(
        "--on",
        type=_text,
        default="",
        metavar="ACTION",
        help="commit, pull request, release, or a command",
    )
    load = command("import", "notes.import_notes", "store notes from a JSON Lines file")
    load.add_argument(
        "file", metavar="FILE", help="one object a line: key, title, text; error, command"
    )

    review = command("review", "review.review", "list what waits for your approval, or approve it")
    review.add_argument("action", nargs="?", choices=["list", "approve"], default="list")
    review.add_argument("ids", nargs="*", type=_id, metavar="ID")
    review.set_defaults(usage_error=review.error)

    jobs = command("jobs", "jobs.jobs", "list, run or cancel this project's background jobs")
    jobs.add_argument("action", nargs="?", choices=["list", "run", "cancel"], default="list")
    jobs.add_argument("job", nargs="?", choices=["index"], default="index")
    semantic = command("semantic", "semantic.semantic", "switch search by meaning on or off")
    semantic.add_argument("switch", choices=["on", "off"])
    semantic.add_argument(
        "--model",
        default="Xenova/all-MiniLM-L6-v2",
        help="an ONNX model to download; default: %(default)s",
    )
    semantic.add_argument(
        "--ollama", metavar="MODEL", help="use this model of a local Ollama instead"
    )
    mcp = command("mcp", "mcp.mcp", "serve the MCP tools on stdio; `install` registers this")
    mcp.add_argument("--host", choices=HOSTS, default="")
    return parser


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    args = build_parser().parse_args()
    module, function = args.function.split(".")
    try:
        getattr(importlib.import_module(f".commands.{module}", __package__), function)(args)
    except BrokenPipeError:  # The reader has seen enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except HardwonError as error:
        complain(str(error))
        return 1
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        return 1
    except UnicodeEncodeError as error:
        complain(f"{error.object!r} is not valid UTF-8. Rename it.")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
