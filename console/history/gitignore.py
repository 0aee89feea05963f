"""Git's ignore rules, which are honoured outside a repository too."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from wcmatch import glob

from . import texts

_LARGEST_FILE = 2**20
_AS_IN_GIT = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX


class Rule(NamedTuple):
    """Many lines as one expression, which is far faster than trying each."""

    ignores: bool  # Else it lets in again.
    folders_only: bool
    by_path: bool  # Else by the name alone.
    form: re.Pattern[str]


def rules_in(file: str, folder: str) -> list[Rule]:
    """They hold for `folder` in the checkout, which is empty or has a slash at its end."""
    try:
        text = texts.decoded(texts.content_of(file, _LARGEST_FILE), "replace")
    except texts.Unfit:
        return []
    lines = (re.sub(r"(?<![\\ ]) +$", "", line) for line in text.splitlines())
    wanted = (line for line in lines if line.strip("!/") and line[0] != "#")
    runs = groupby(wanted, key=lambda line: line[0] != "!")
    return [rule for ignores, run in runs for rule in _joined(run, ignores, folder)]


def _joined(lines: Iterable[str], ignores: bool, folder: str) -> Iterator[Rule]:
    forms: dict[tuple[bool, bool], list[str]] = defaultdict(list)
    for line in lines:
        pattern = line.removeprefix("!").rstrip("/")
        if by_path := "/" in pattern:
            pattern += (
                "/*" if pattern.endswith("/**") else ""
            )  # What it holds, and not the folder itself.
            pattern = glob.escape(folder, unix=True) + pattern.lstrip("/")
        forms[line.endswith("/"), by_path] += glob.translate(pattern, flags=_AS_IN_GIT)[0]
    for (folders_only, by_path), alike in forms.items():
        yield Rule(ignores, folders_only, by_path, re.compile("|".join(alike)))


def is_ignored(path: str, rules: Sequence[Rule]) -> bool:
    """A folder's path ends in a slash. Those above it must have been let in."""
    whole = path.rstrip("/")
    for rule in reversed(rules):
        is_meant = path.endswith("/") or not rule.folders_only
        if is_meant and rule.form.match(whole if rule.by_path else whole.rpartition("/")[2]):
            return rule.ignores
    return False
