"""Test cases as TOML: a `[[case]]` table for each."""

import os
import re
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar, cast

from ...protocol import paths
from ...protocol.errors import HardwonError
from ...protocol.runs import Exercise, Start
from ...protocol.skills import MOST_CASES, TestCase
from ...protocol.spelling import did_you_mean
from ...protocol.text import one_line
from ...protocol.toml_text import BeyondLimits, read_toml
from ..history import git
from .files import text_in

LONGEST_PROMPT = 8_000

_KEYS = ("name", "prompt", "check", "folder", "commit", "protect", "locked")
_LONGEST_NAME = 80

Table = dict[str, Any]
T = TypeVar("T")


def read_cases(file: Path, skill: str) -> list[TestCase]:
    return read_each(file, _KEYS, lambda table, name: _case(table, file, skill, name), "added")


def read_each(
    file: Path, keys: tuple[str, ...], read: Callable[[Table, str], T], verb: str
) -> list[T]:
    """All of them, or an error that names the first bad one."""
    text, where = text_in(file), str(file)
    cases: dict[str, T] = {}
    try:
        for number, table in enumerate(_tables(text), 1):
            where = f"{file}, case {number}"
            table = _with_keys(table, keys)
            if name := one_line(text_of(table, "name", _LONGEST_NAME), _LONGEST_NAME):
                where += f" ({name})"
            name = name or f"{one_line(file.stem, 60)}-{number}"
            if name in cases:
                raise HardwonError("An earlier case has the same `name`.")
            cases[name] = read(table, name)
    except HardwonError as error:
        raise HardwonError(f"{where}: {error} Nothing was {verb}.") from None
    return list(cases.values())


def _tables(text: str) -> list[Table]:
    try:
        top = read_toml(re.sub(r"\r\n?", "\n", text))
    except BeyondLimits as error:
        raise HardwonError(f"It cannot be read: {error}.") from None
    except ValueError as error:
        raise HardwonError(f"This is not TOML: {error}.") from None
    if loose := [key for key in top if key.lower() in _KEYS]:
        raise HardwonError(f"`{loose[0]}` needs the line [[case]] above it.")
    tables = _listed(_with_keys(top, ("case",)).get("case", []))
    if not tables or not all(isinstance(table, dict) for table in tables):
        raise HardwonError("It needs a [[case]] table, with a `prompt` and a `check`.")
    if len(tables) > MOST_CASES:
        raise HardwonError(f"It has more than {MOST_CASES} cases.")
    return tables


def _with_keys(table: Table, known: tuple[str, ...]) -> Table:
    lowered: Table = {}
    for given, value in table.items():
        if (key := given.strip().lower()) not in known:
            guess = did_you_mean(key, known) or f" There are: {', '.join(known)}."
            raise HardwonError(f"There is no key `{one_line(given, 60)}`.{guess}")
        if key in lowered:
            raise HardwonError(f"`{key}` is given twice.")
        lowered[key] = value
    return lowered


def _case(table: Table, file: Path, skill: str, name: str) -> TestCase:
    exercise = exercise_of(table, file)
    if not isinstance(locked := table.get("locked", False), bool):
        raise HardwonError("`locked` must be true or false, with no quotes.")
    return TestCase(skill=skill, name=name, exercise=exercise, by="person", locked=locked)


def exercise_of(table: Table, file: Path) -> Exercise:
    prompt, check = text_of(table, "prompt", LONGEST_PROMPT), texts_of(table, "check")
    if not prompt:
        raise HardwonError("It needs a `prompt`: what the agent is asked to do.")
    if not check:
        raise HardwonError("It needs a `check`: a command that exits with 0 if the work is right.")
    if any(part.startswith("-") for part in check):
        raise HardwonError("Each item of `check` is a whole command, and not one of its words.")
    protect = [PurePosixPath(path) for path in texts_of(table, "protect")]
    if outside := [path for path in protect if path.is_absolute() or ".." in path.parts]:
        raise HardwonError(f"`protect` takes paths inside the folder, and not {outside[0]}.")
    return Exercise(
        prompt=prompt, start=_start(table, file), check=check, protect=tuple(map(str, protect))
    )


def _start(table: Table, file: Path) -> Start:
    given, commit = text_of(table, "folder"), text_of(table, "commit")
    if not given:
        if commit:
            raise HardwonError("`commit` needs a `folder` in the repository.")
        return Start()
    folder = paths.real(str(file.absolute().parent / os.path.expanduser(given)))
    if not os.path.isdir(folder):
        raise HardwonError(f"`folder` is relative to this file, and {folder} is no folder.")
    try:
        commit = commit and git.hash_of(folder, commit)
    except HardwonError as error:
        raise HardwonError(f"`commit` {commit} was not found in {folder} ({error}).") from None
    return Start(folder=folder, commit=commit, without=(paths.real(str(file)),))


def text_of(table: Table, key: str, longest: int = LONGEST_PROMPT) -> str:
    return _checked(table.get(key, ""), key, longest)


def texts_of(table: Table, key: str) -> tuple[str, ...]:
    if len(given := _listed(table.get(key, []))) > MOST_CASES:
        raise HardwonError(f"`{key}` has more than {MOST_CASES} items.")
    return tuple(filter(None, (_checked(each, key, LONGEST_PROMPT) for each in given)))


def _listed(value: Any) -> list[Any]:
    return cast(list[Any], value) if isinstance(value, list) else [value]


def _checked(value: object, key: str, longest: int) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise HardwonError(f"`{key}` must be a text in quotes.")
    if len(value) > longest:
        raise HardwonError(f"`{key}` is longer than {longest:,} characters.")
    return value.strip()
