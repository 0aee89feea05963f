"""One simple command, taken apart into how it is called and what it is asked to do."""

import posixpath
import re
from collections.abc import Sequence

from msgspec import Struct

from . import vocabulary as known
from .vocabulary import Purpose

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_PATH = re.compile(r"/|::|^\.+$|\.[A-Za-z]\w{0,5}(:\d+)?$")
_VERSIONED = re.compile(r"^(python|pypy|pip)[\d.]*$")
_INSTALLED = re.compile(r"(^|/)(\.bin|bin|Scripts)/[^/.]+(\.\d+)?$")
_QUERY = re.compile(r"(?i)(?:^| )(?:select |show |ping$|get |keys |\\[dl]|\.(?:tables|schema))")
_INLINE = {"-c", "-e", "--eval", "-p"}


class Invocation(Struct, frozen=True, kw_only=True):
    lead: tuple[str, ...]  # Variables, wrappers, an interpreter, and the program as it was typed.
    program: str  # Its bare name.
    script: str  # Its path, if it is a file of the project.
    code: str  # The program text, if it is given on the line.
    arguments: tuple[str, ...]
    goals: tuple[str, ...]  # Subcommands and other plain words.
    paths: tuple[str, ...]
    filters: frozenset[str]
    options: frozenset[str]  # All the other options, each with its value.
    purpose: Purpose

    @property
    def manner(self) -> str:
        """Equal for two calls that differ only in their files, or in what they print."""
        lead = [word for word in self.lead if not known.is_quiet(word)]
        return " ".join([*lead, *self.goals[:1], *self.telling_options])

    @property
    def telling_options(self) -> list[str]:
        return sorted(option for option in self.options if not known.is_quiet(option))

    @property
    def settings(self) -> list[str]:
        """The options and variables that bear on its result."""
        variables = (w for w in self.lead if _ASSIGNMENT.match(w) and not known.is_quiet(w))
        return [*variables, *self.telling_options]


def _name(word: str) -> str:
    return _VERSIONED.sub(r"\1", posixpath.basename(word))


def read_invocation(words: Sequence[str]) -> Invocation:
    at = _skip_wrappers(words)
    typed = words[at] if at < len(words) else ""
    program = _name(typed)
    script = typed if "/" in typed and not _INSTALLED.search(typed) else ""
    code = ""
    if (program, *words[at + 1 : at + 2]) == ("docker", "compose"):
        at, program = at + 1, "docker-compose"
    if program in known.INTERPRETERS:
        at, program, script, code = _interpreted(words, at)
    arguments = tuple(words[at + 1 :])
    goals, paths, filters, options = _sort_arguments(program, arguments)
    if program in known.TASK_RUNNERS and goals[:1] in (["run"], ["run-script"]):
        purpose = _purpose_by_name(goals := goals[1:])
    else:
        purpose = _purpose(program, script, arguments, goals)
    if words[:1] == ("command",) and "-v" in words[1:2]:
        purpose = "look"
    return Invocation(
        lead=tuple(words[: at + (not code)]),
        program=program,
        script=script,
        code=code,
        arguments=arguments,
        goals=tuple(goals),
        paths=tuple(paths),
        filters=frozenset(filters),
        options=frozenset(options),
        purpose=purpose,
    )


def _skip_wrappers(words: Sequence[str]) -> int:
    """The position of the program that does the work."""
    at = 0
    while at < len(words):
        name = _name(words[at])
        if _ASSIGNMENT.match(words[at]):
            at += 1
            continue
        if (name, *words[at + 1 : at + 2]) in known.TWO_WORD_WRAPPERS:
            inner = _skip_options(words, at + 2)
        elif name in known.WRAPPERS or name in known.QUIET_WRAPPERS:
            inner = _skip_options(words, at + 1)
        else:
            break
        if inner >= len(words):
            break
        at = inner
    return at


def _skip_options(words: Sequence[str], at: int) -> int:
    while at < len(words) and (words[at].startswith("-") or known.NUMBER.match(words[at])):
        takes_value = words[at] in (*known.OPTIONS_WITH_VALUE, "-u", "-n") and words[at] != "-m"
        at += 1 + takes_value
    return at


def _interpreted(words: Sequence[str], at: int) -> tuple[int, str, str, str]:
    """(position, program, script, code) of what the interpreter at `at` runs."""
    interpreter = _name(words[at])
    for inner in range(at + 1, len(words)):
        word, before = words[inner], words[inner - 1]
        if before == "-m":
            path = "" if word in known.PROGRAMS or word in known.MANAGERS else word
            return inner, word, path and path.replace(".", "/") + ".py", ""
        if before in _INLINE and (before == "-c" or not interpreter.endswith("sh")):
            return inner, interpreter, "", word
        if word in ("--test", "--check", "-n", "-l"):
            break
        if not word.startswith("-") and before not in ("-W", "-X", "-r", "--import", "--require"):
            return inner, _name(word), "" if _INSTALLED.search(word) else word, ""
    return at, interpreter, "", ""


def _sort_arguments(
    program: str, arguments: Sequence[str]
) -> tuple[list[str], list[str], list[str], list[str]]:
    """(goals, paths, filters, options)"""
    goals: list[str] = []
    paths: list[str] = []
    filters: list[str] = []
    options: list[str] = []
    rest = list(reversed(arguments))
    while rest:
        word = rest.pop()
        if word.startswith("-") or _ASSIGNMENT.match(word):
            name = word.partition("=")[0]
            if word == name and rest and _takes(program, word, rest[-1]):
                word = f"{word}={rest.pop()}"
            narrows = name in known.FILTERS or (name in known.FILTERS_WITH_VALUE and word != name)
            narrows |= program == "make" and name in ("-n", "-i")
            (filters if narrows and not word.startswith("-p=no:") else options).append(word)
        else:
            (paths if _PATH.search(word) else goals).append(word)
    if known.PROGRAMS.get(program) in known.CHECKS:
        # `pytest tests` names a folder; `vitest run` and `ruff check` name what to do.
        paths += [goal for goal in goals if goal not in ("run", "check", "format", "discover")]
        goals = [goal for goal in goals if goal == "format"]
    return goals, paths, filters, options


def _takes(program: str, option: str, following: str) -> bool:
    if following.startswith("-") or option == "--":
        return False
    if option in ("-p", "-f", "-c", "-g") and known.PROGRAMS.get(program) in ("look", "setup"):
        return False
    if option == "--test" and program == "node":
        return False
    return option in known.OPTIONS_WITH_VALUE or bool(known.NUMBER.match(following))


def _purpose(program: str, script: str, arguments: Sequence[str], goals: Sequence[str]) -> Purpose:
    if {"--help", "--version"} & set(arguments) or arguments in (("-h",), ("-V",), ("-version",)):
        return "look"
    if not program:
        return "look"  # Variables alone, which no later command line sees.
    if program in known.DATABASE_CLIENTS and _QUERY.search(" ".join(arguments)):
        return "look"
    if program == "kubectl" and goals[:1] == ["get"]:
        return "look"
    if program == "git":
        return _purpose_of_git(arguments, goals)
    if program == "node" and "--test" in arguments:
        return "test"
    if program in known.INTERPRETERS and arguments[:1] in (("--check",), ("-n",), ("-l",)):
        return "lint"
    if "install" in arguments[:2] and known.PROGRAMS.get(program) != "look":
        return "setup"
    if program in known.PROGRAMS and not script:
        return "format" if goals[:1] == ["format"] else known.PROGRAMS[program]
    if program in known.MANAGERS:
        return _purpose_of_manager(goals)
    return _purpose_by_name([*goals, posixpath.splitext(program)[0]])


def _purpose_of_git(arguments: Sequence[str], goals: Sequence[str]) -> Purpose:
    subcommand = goals[0] if goals else "status"
    asks = {"--get", "--list", "-l", "list", "status", "show"} & set(arguments[1:])
    if subcommand in known.GIT_LOOKS or asks:
        return "look"
    return "setup" if subcommand in known.GIT_SETUP else "other"


def _purpose_of_manager(goals: Sequence[str]) -> Purpose:
    purposes: list[Purpose] = [known.GOALS[goal] for goal in goals[:2] if goal in known.GOALS]
    if purposes == ["look", "setup"]:  # As in `npm config set`.
        return "setup"
    return purposes[0] if purposes else _purpose_by_name(goals[:1])


def _purpose_by_name(names: Sequence[str]) -> Purpose:
    """A project's own names say less than a tool's: its `ci` checks, and its `show` may write."""
    for name in (*names[:1], *names[-1:]):
        words = ["check" if word == "ci" else word for word in re.split(r"[\W_]+", name.lower())]
        if "fix" in words:
            return "other"
        found: list[Purpose] = [p for w in words if (p := known.GOALS.get(w, "look")) != "look"]
        if found:
            return "setup" if "setup" in found else found[0]
    return "other"
