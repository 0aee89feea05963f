"""A suite: test cases in the form that skills have, with a few more keys."""

import os
from pathlib import Path
from typing import NamedTuple

from ...protocol import paths
from ...protocol.errors import HardwonError
from ...protocol.runs import Exercise
from ..skills.case_files import Table, exercise_of, read_each, text_of, texts_of

SHIPPED = Path(__file__).with_name("suite") / "suite.toml"

_KEYS = ("name", "prompt", "check", "folder", "commit", "protect", "hidden", "before", "earlier")


class Case(NamedTuple):
    name: str
    exercise: Exercise
    hidden: str  # A folder, whose files are added for the check alone.
    earlier: tuple[str, ...]  # The commands of an earlier encounter, to be learned from.
    before: tuple[str, ...]  # They make the repository as it was then, and are not recorded.


def read_suite(file: Path) -> list[Case]:
    return read_each(file, _KEYS, lambda table, name: _case(table, file, name), "frozen")


def _case(table: Table, file: Path, name: str) -> Case:
    exercise = exercise_of(table, file)
    if not exercise.start.folder:
        raise HardwonError("It needs a `folder`: the repository that a run gets a copy of.")
    if hidden := text_of(table, "hidden"):
        hidden = paths.real(str(file.absolute().parent / os.path.expanduser(hidden)))
        if not os.path.isdir(hidden):
            raise HardwonError(f"`hidden` is relative to this file, and {hidden} is no folder.")
    if "." in exercise.protect:
        raise HardwonError("`protect` cannot be the whole folder, or no work would count.")
    earlier, before = texts_of(table, "earlier"), texts_of(table, "before")
    if before and not earlier:
        raise HardwonError("`before` needs the commands of `earlier`.")
    return Case(name, exercise, hidden, earlier, before)
