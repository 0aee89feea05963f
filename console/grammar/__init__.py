"""The grammar of the command line. It imports no command, so that each pays only for itself."""

from argparse import Namespace

from . import (
    admin,
    evaluation,
    governing,
    hindsight,
    history,
    memories,
    releases,
    running,
    skills,
    tasks,
    team,
    terminal,
    web,
)
from .arguments import Commands
from .parser import Parser, wrong_usage

_GROUPS = (
    *(terminal, running, web, memories, history, hindsight, governing),
    *(releases, tasks, admin, skills, team, evaluation),
)


def commands_of(wanted: str | None = None) -> Commands:
    """With the parser of the command that is `wanted`, or of each."""
    commands = Commands(wanted)
    for group in _GROUPS:
        group.add_to(commands)
    return commands


def parser_of(command: str) -> Parser:
    commands = commands_of(command)
    if command not in commands.parsers:
        from .guide import guess

        wrong_usage(f"There is no command {command!r}.{guess(command, commands.summaries)}")
    return commands.parsers[command]


def parse(words: list[str]) -> Namespace:
    match words:
        case [] | ["--json"]:
            return parser_of("overview").parse(words)
        case ["--json", command, *rest]:
            return parse([command, "--json", *rest] if command != "--json" else words[1:])
        case ["-h" | "--help", *rest]:
            return parser_of("help").parse(rest)
        case ["-V" | "--version", *rest]:
            return parser_of("version").parse(rest)
        case _:
            return parser_of(words[0]).parse(words[1:])
