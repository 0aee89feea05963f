"""Read, write and edit. These run outside the sandbox, so they trust nothing in the copy."""

import os
import stat
from pathlib import Path

from ....protocol.runs import Action
from ....protocol.text import count
from .workspace import shown

LARGEST_FILE = 2**20  # Bytes.
_CAREFULLY = sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class _Cannot(Exception):
    pass


def place_of(path: str, work: Path) -> Path:
    return Path(os.path.realpath(work / path))


def perform(action: Action, work: Path) -> tuple[int, str]:
    """An exit code and an output. No command runs meanwhile, so no link changes."""
    try:
        if not (place := place_of(action.path, work)).is_relative_to(work):
            raise _Cannot("it leads outside the project")
        if action.tool == "read":
            return 0, _listing(place) if place.is_dir() else _read(place).decode(errors="replace")
        content = action.text.encode()
        if action.tool == "edit":
            before, old = _read(place), action.old.encode()
            if (times := before.count(old)) != 1:
                raise _Cannot(f"`old` occurs {count(times, 'time')}, and must occur once")
            content = before.replace(old, content)
        _write(place, content)
        return 0, f"it now has {count(len(content), 'byte')}"
    except _Cannot as error:
        return 1, str(error)
    except OSError as error:
        return 1, error.strerror or "it failed"


def _listing(folder: Path) -> str:
    with os.scandir(folder) as found:
        return "\n".join(
            sorted(shown(e.name) + ("/" if e.is_dir(follow_symlinks=False) else "") for e in found)
        )


def _plain(status: os.stat_result) -> os.stat_result:
    if not stat.S_ISREG(status.st_mode):
        raise _Cannot("it is not a plain file")
    return status


def _read(place: Path) -> bytes:
    if _plain(place.lstat()).st_size > LARGEST_FILE:
        raise _Cannot(f"it has over {LARGEST_FILE:,} bytes; use a command")
    with open(os.open(place, os.O_RDONLY | _CAREFULLY), "rb") as file:
        return file.read(LARGEST_FILE)


def _write(place: Path, content: bytes) -> None:
    """As a new file, since the old one may have another name elsewhere."""
    mode = 0o644
    if os.path.lexists(place):
        mode = _plain(place.lstat()).st_mode & 0o777
        place.unlink()
    place.parent.mkdir(parents=True, exist_ok=True)
    with open(
        os.open(place, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _CAREFULLY, mode), "wb"
    ) as file:
        file.write(content)
