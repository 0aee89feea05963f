"""Whether a memory still fits a checkout. It is found when the memory is read, and never stored."""

import os
import time
from collections.abc import Callable, Iterable
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from ...protocol.identity import content_hash
from ...protocol.memory import Memory
from . import manifests, versions

T = TypeVar("T")

_SETTLED_S = 2  # Sooner, a file could change again within one tick of its clock.


def checked(memory: Memory, checkout: str) -> Memory:
    body = memory.body
    if not body.may_go_stale:
        return memory
    stale = [
        f"{path} {'has changed' if found else 'is gone'}"
        for path, content in body.files.items()
        if (found := _hash(os.path.join(checkout, path))) != content
    ]
    unknown: list[str] = []
    for conditions in (body.conditions, f"{body.tool} {body.version}"):
        for wanted in versions.wanted_in(conditions):
            file, present = _versions(wanted.name, checkout)
            is_known = versions.is_plausible(wanted, present)
            if not (is_known or wanted.is_surely_a_version or manifests.is_a_program(wanted.name)):
                continue
            match versions.judge(wanted, present):
                case "fails":
                    stale.append(
                        f"it is for {wanted.name} {wanted.spec}, and {file} has {present[0]}"
                    )
                case "unknown":
                    unknown.append(f"{wanted.name} {wanted.spec}")
                case "holds":
                    pass
    return replace(memory, stale=tuple(stale), unknown=tuple(dict.fromkeys(unknown)))


def _hash(path: str) -> str:
    return _until_changed([path], _read_hash, path)


def _read_hash(path: str) -> str:
    try:
        return content_hash(Path(path)) if os.path.isfile(path) else ""
    except OSError:
        return ""


def _versions(name: str, checkout: str) -> tuple[str, list[str]]:
    files = (os.path.join(checkout, file) for file in manifests.files_read())
    return _until_changed(files, manifests.versions_of, name, Path(checkout))


def _until_changed(files: Iterable[str], read: Callable[..., T], *arguments: object) -> T:
    """A conversation that holds such a card asks at each of its steps, so files are read once."""
    stamps = tuple(map(_stamp, files))
    is_settled = time.time() - max(stamp[0] for stamp in stamps) > _SETTLED_S
    return _remembered(stamps, read, arguments) if is_settled else read(*arguments)


def _stamp(file: str) -> tuple[float, int, int]:
    """No program can set the first of these back."""
    try:
        found = os.stat(file)
    except (OSError, ValueError):  # The second is of a name with a NUL.
        return 0, 0, 0
    return found.st_ctime, found.st_size, found.st_ino


@lru_cache(maxsize=512)
def _remembered(_stamps: object, read: Callable[..., T], arguments: tuple[object, ...]) -> T:
    return read(*arguments)
