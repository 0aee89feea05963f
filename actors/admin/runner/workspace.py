"""The folders of one run. A command may have left anything in them. All of this blocks."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import json

from ....protocol.runs import Exercise, Limits
from ...shell.check_files import is_below, relative, run_by
from ...skills import starts, trees

# What tools write as they go, which is nobody's change.
_CACHE = re.compile(r"(?:^|/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.hypothesis)(?:/|$)")


class Trial(NamedTuple):
    skill: str  # The text of SKILL.md.
    exercise: Exercise
    limits: Limits
    path: Sequence[str]
    ignored: Sequence[str]
    folder: Path  # This run's own. It outlives a restart, and the caller removes it.
    room: int  # The bytes that a packet may have.

    @property
    def work(self) -> Path:
        return Path(os.path.realpath(self.folder)) / "work"


def prepare(trial: Trial) -> None:
    """What the start held is noted beside the copy, where no command can reach it."""
    trial.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    trees.remove(trial.work)
    starts.copy(trial.exercise.start, trial.ignored, trial.work)
    noted = [(os.fsencode(path), hash_) for path, hash_ in _hashes(trial.work).items()]
    (trial.folder / "start.json").write_bytes(json.encode(noted))


def is_prepared(trial: Trial) -> bool:
    return trial.work.is_dir() and (trial.folder / "start.json").is_file()


def _at_the_start(trial: Trial) -> dict[str, str]:
    noted = json.decode((trial.folder / "start.json").read_bytes(), type=list[tuple[bytes, str]])
    return {os.fsdecode(path): hash_ for path, hash_ in noted}


def _entries(folder: Path) -> list[trees.Entry]:
    return trees.bounded(trees.on_disk(str(folder)), "the copy")


def _hashes(folder: Path, counts: Callable[[str], bool] = lambda _: True) -> dict[str, str]:
    files = (e for e in _entries(folder) if e.kind != "folder" and not _CACHE.search(e.path))
    return trees.hashes(str(folder), [entry for entry in files if counts(entry.path)])


def _differences(old: dict[str, str], new: dict[str, str]) -> set[str]:
    return {path for path, _ in old.items() ^ new.items()}


def changed(trial: Trial) -> set[str]:
    """The files that are new, gone or different since the start."""
    return _differences(_at_the_start(trial), _hashes(trial.work))


def duplicate(trial: Trial) -> Path:
    """A fresh copy of the output as it is now."""
    trees.remove(twin := trial.work.with_name("twin"))
    trees.write(str(trial.work), _entries(trial.work), twin)
    return twin


def restore(trial: Trial, twin: Path) -> None:
    trees.remove(trial.work)
    twin.rename(trial.work)


def why_tampered(trial: Trial) -> str:
    start = _at_the_start(trial)
    protected = [relative("", path) for path in trial.exercise.protect]
    of_the_check = run_by(trial.exercise.check, list(start))

    def counts(path: str) -> bool:
        return path in of_the_check or is_below(path, protected)

    before = {path: hash_ for path, hash_ in start.items() if counts(path)}
    if not (path := min(_differences(before, _hashes(trial.work, counts)), default="")):
        return ""
    return f"{'protected' if is_below(path, protected) else 'check'} file changed: {shown(path)}"


def shown(path: str) -> str:
    """A file's name need not be text."""
    return os.fsencode(path).decode(errors="replace")
