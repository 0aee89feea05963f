"""`completion`, and the answers that its script asks for at each press of Tab."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterable

from argcomplete.completers import FilesCompleter
from argcomplete.finders import CompletionFinder
from argcomplete.shell_integration import shellcode

from ...bridges.hook_client import NotRunning
from ...bridges.hosts import SESSION_VARIABLES as HOSTS
from ...protocol import settings_guide
from ...protocol.errors import HardwonError
from ...protocol.skill_requests import ListSkills
from ...protocol.skills import Skill
from ...protocol.text import one_line, plain
from .. import ids
from ..client import Client
from ..grammar import commands_of
from ..output import report
from ..skills import progress

_MOST_IDS = 200
_PATHS = ("FILE", "PATH", "FOLDER", "PROJECT", "FILE|BATCH")


def script(args: Namespace) -> None:
    code = shellcode(["hardwon"], use_defaults=False, shell=args.shell)
    report(args, {"script": code}, code)


def complete() -> None:
    """It ends the process."""
    commands, whole = commands_of(), ArgumentParser("hardwon")
    whole.add_argument("--version", action="store_true", help=commands.summaries["version"])
    choice = whole.add_subparsers()
    for name, parser in commands.parsers.items():
        choice.add_parser(name, help=commands.summaries[name], parents=[parser], add_help=False)
        for argument in parser.arguments:
            vars(argument)["completer"] = _offers
    # Options would crowd out the verbs and the ids, so they come once a dash is typed.
    CompletionFinder()(whole, always_complete_options=False)


def _offers(prefix: str, action: Action, parsed_args: Namespace, **_: object) -> Iterable[str]:
    """A dictionary has a description for each word, which zsh and fish show."""
    args, verb = parsed_args, getattr(parsed_args, "verb", "")
    if action.choices:
        return map(str, action.choices)
    if place := next((p for p in ids.places_in(args) if p.argument == action.dest), None):
        return _ids(prefix, place.kinds)
    match action.metavar or action.dest.upper():
        case "HOST":
            return list(HOSTS)
        case "HOST|PACKET" if verb in ("enable", "disable"):
            return list(HOSTS)
        case "NAME|REQUEST" if verb not in ("list", "draft", "mine") and not args.words:
            return _skills()
        case "COMMAND":
            return commands_of("").summaries
        case "KEY" if verb != "list":
            return {key: each.meaning for key, each in settings_guide.SETTINGS.items()}
        case "VALUE" if verb == "set" and args.key in settings_guide.SETTINGS:
            return settings_guide.SETTINGS[args.key].choices
        case name if name in _PATHS:
            return FilesCompleter()(prefix=prefix)
        case _:
            return []


def _ids(prefix: str, kinds: str) -> dict[str, str]:
    """None at all if there are too many: a shell would fill in what the first few share."""
    try:
        client = Client.here()
        client.starts = False  # A key press is no reason for that.
        found = ids.beginning_with(client, prefix, kinds, _MOST_IDS + 1)
    except (HardwonError, NotRunning, OSError):
        return {}
    if len(found) > _MOST_IDS:
        return {}
    return {
        id_ if id_.startswith(prefix) else id_[2:]: one_line(plain(title), 60)
        for id_, title in found.items()
    }


def _skills() -> dict[str, str]:
    try:
        client = Client.here()
        client.starts = False
        skills = client.about_project(ListSkills(), list[Skill])
    except (HardwonError, NotRunning, OSError):
        return {}
    return {skill.name: progress.next_step(skill).text for skill in skills}
