"""The parser of one command: short errors that guess what was meant, and help with examples."""

import re
import sys
from argparse import Action, ArgumentParser, Namespace
from typing import Any, NamedTuple, NoReturn

from ..output import complain, write


class Ids(NamedTuple):
    """An argument that holds ids, of which the beginning is enough."""

    argument: str
    kinds: str  # The letter of each kind, such as `m` for `m_…`.
    verbs: tuple[str, ...]  # If there are any, it holds ids only after these.


def wrong_usage(message: str, command: str = "") -> NoReturn:
    sentence = message if message.endswith((".", "?")) else f"{message}."
    complain(f"{sentence} See `{f'hardwon help {command}'.strip()}`.")
    sys.exit(2)


class Parser(ArgumentParser):
    def __init__(self, command: str, function: str, summary: str) -> None:
        super().__init__(f"hardwon {command}", description=f"{summary[0].upper()}{summary[1:]}.")
        self.command = command
        self.add_argument("--json", action="store_true", help="print JSON")
        self.set_defaults(function=function, command=command, usage_error=self.error, id_places=())

    def takes_ids(self, argument: str, kinds: str, *verbs: str) -> None:
        self.set_defaults(id_places=(*self.get_default("id_places"), Ids(argument, kinds, verbs)))

    @property
    def arguments(self) -> list[Action]:
        return self._actions

    @property
    def sections(self) -> dict[str, list[Action]]:
        """The arguments by the title that the help gives them. The first section has none."""
        places, options, *titled = self._action_groups
        first = {"": [*places._group_actions, *options._group_actions]}
        return first | {group.title or "": group._group_actions for group in titled}

    def rivals_of(self, action: Action) -> list[Action]:
        """The options that cannot be given with it."""
        groups = (group._group_actions for group in self._mutually_exclusive_groups)
        return [each for group in groups if action in group for each in group if each != action]

    def parse(self, words: list[str]) -> Namespace:
        # First, or the value of a misspelt option would be taken for a verb, and be blamed.
        for word in words[: words.index("--")] if "--" in words else words:
            if re.fullmatch(r"--?[A-Za-z][^ ]*", word):
                self._check_option(word.partition("=")[0])
        return self.parse_args(words) if "--" in words else self.parse_intermixed_args(words)

    def error(self, message: str) -> NoReturn:
        message = message.replace("the following arguments are required:", "it needs")
        wrong_usage(f"{self.command}: {message.removeprefix('argument ')}", self.command)

    def format_help(self) -> str:
        from .guide import after_arguments

        return super().format_help() + after_arguments(self.command)

    def print_help(self, file: object = None) -> None:
        write(self.format_help().rstrip())

    def _check_option(self, given: str) -> None:
        if not any(option.startswith(given) for option in self._option_string_actions):
            from ...protocol.spelling import did_you_mean

            options = (option for option in self._option_string_actions if option != "-h")
            self.error(f"it has no option {given}.{did_you_mean(given, options)}")

    def _check_value(self, action: Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            from ...protocol.spelling import none_of

            option = "".join(f"{name} " for name in action.option_strings)
            self.error(option + none_of(str(value), map(str, action.choices)))


class Unused(Parser):
    """Stands in for each command that is not run, since to build them all slows every start."""

    def __init__(self) -> None:
        pass

    def _ignore(self, *_words: Any, **_options: Any) -> Any:
        return self

    add_argument = add_argument_group = add_mutually_exclusive_group = _ignore
    set_defaults = takes_ids = _ignore
