"""Where exports went. The list is beside the database, so that no restored copy knows less."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ...actors.files import replace_file

_LIST = "exports.list"


def note(home: Path, root: str, place: Path) -> None:
    if (entry := (root, os.path.realpath(place))) not in _noted(home):
        with (home / _LIST).open("ab") as known:
            known.write(_encoded(entry))


def holding(home: Path, ids: Collection[str]) -> list[str]:
    """The exported files that have one of these memories now."""
    places = dict.fromkeys(place for _, place in _noted(home))
    return [str(file) for place in places for file in _files_with(Path(place), ids)]


def outdated(file: str) -> str:
    return f"{file} has the old text until you export again."


def drop_project(home: Path, roots: Collection[str]) -> list[str]:
    """Returns its places that still exist."""
    noted = _noted(home)
    if dropped := dict.fromkeys(place for root, place in noted if root in roots):
        replace_file(home / _LIST, b"".join(_encoded(e) for e in noted if e[0] not in roots))
    return [*filter(os.path.exists, dropped)]


def _files_with(place: Path, ids: Collection[str]) -> Iterator[Path]:
    with suppress(OSError):
        if place.is_dir():
            yield from filter(Path.exists, (place / f"{id_}.md" for id_ in ids))
        elif place.is_file() and {*ids} & {*re.findall(r"- (m_\w+):", place.read_text("latin-1"))}:
            yield place


def _encoded(entry: tuple[str, str]) -> bytes:
    return b"".join(os.fsencode(name) + b"\0" for name in entry)


def _noted(home: Path) -> list[tuple[str, str]]:
    """Each place with a root of its project."""
    known = home / _LIST
    names = os.fsdecode(known.read_bytes()).split("\0") if known.exists() else []
    return list(zip(names[::2], names[1::2], strict=False))
