"""The folder of one evaluation."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from msgspec import DecodeError, json
from msgspec.structs import replace

from ...actors.files import replace_file
from ...actors.skills import trees
from ...protocol.errors import HardwonError
from .records import Attempt, Frozen, Task

T = TypeVar("T")

AFRESH = "Put it back, or begin a new evaluation under another NAME."


def hash_of(value: object) -> str:
    return hashlib.sha256(json.encode(value, order="deterministic")).hexdigest()


def hash_of_file(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def entries_of(tree: Path) -> list[trees.Entry]:
    return sorted(trees.on_disk(str(tree)))


def hash_of_tree(tree: Path) -> str:
    found = trees.hashes(str(tree), entries_of(tree))
    return hash_of([(os.fsencode(path), hash_) for path, hash_ in found.items()])


def copy_tree(tree: Path, into: Path) -> None:
    trees.write(str(tree), entries_of(tree), into)


@dataclass
class Folder:
    path: Path

    @property
    def manifest(self) -> Path:
        return self.path / "frozen.json"

    @property
    def memory(self) -> Path:
        return self.path / "memory.db"

    def tree(self, hash_: str) -> Path:
        return self.path / "trees" / hash_

    def seal(self, frozen: Frozen) -> Frozen:
        frozen = replace(frozen, hash=hash_of(frozen))
        write_json(self.manifest, frozen)
        return frozen

    def frozen(self) -> Frozen:
        frozen = _read(self.manifest, Frozen)
        if frozen.hash != hash_of(replace(frozen, hash="")):
            raise HardwonError(f"{self.manifest} has changed since it was frozen. {AFRESH}")
        return frozen

    def verify(self, frozen: Frozen, *tasks: Task) -> None:
        if not self.memory.exists() or hash_of_file(self.memory) != frozen.memory.hash:
            raise HardwonError(f"{self.memory} has changed since it was frozen. {AFRESH}")
        for hash_ in {hash_ for task in tasks for hash_ in (task.repository, task.hidden) if hash_}:
            if not (tree := self.tree(hash_)).is_dir() or hash_of_tree(tree) != hash_:
                raise HardwonError(f"{tree} has changed since it was frozen. {AFRESH}")

    def file_of(self, attempt: Attempt) -> Path:
        return self.path / f"runs/{attempt.number:04}-{attempt.attempt}.json"

    def save(self, attempt: Attempt) -> None:
        write_json(self.file_of(attempt), attempt)

    def attempts(self, frozen: Frozen) -> list[Attempt]:
        found = [_read(file, Attempt) for file in self.path.glob("runs/*.json")]
        if other := next((each for each in found if each.frozen != frozen.hash), None):
            raise HardwonError(f"{self.file_of(other)} is of another evaluation. Move it away.")
        present = {(each.number, each.attempt) for each in found}
        for number, attempt in sorted(present):  # Or a failure could be removed, and run again.
            before = (number, attempt - 1) if attempt > 1 else (number - 1, 1)
            if before[0] and before not in present:
                raise HardwonError(f"Run {before[0]} is gone from {self.path / 'runs'}. {AFRESH}")
        return sorted(found, key=lambda each: (each.number, each.attempt))


def write_json(file: Path, value: object) -> None:
    replace_file(file, json.format(json.encode(value)) + b"\n")


def _read(file: Path, shape: type[T]) -> T:
    try:
        return json.decode(file.read_bytes(), type=shape)
    except (DecodeError, UnicodeError) as error:
        raise HardwonError(f"{file} cannot be read: {error}. {AFRESH}") from None
