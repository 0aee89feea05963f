"""Copies of the database, and the list of where they went."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from ..protocol.errors import HardwonError

_LIST = "backups.list"  # Beside the database, so that no restored copy knows less.


def make(database: Path, copy: Path) -> None:
    """While others go on writing."""
    try:
        copy.touch(0o600, exist_ok=False)
    except FileExistsError:
        raise HardwonError(f"{copy} exists already. Name a new file.") from None
    note(database, copy)
    try:
        with closing(sqlite3.connect(database)) as db:
            db.execute("VACUUM INTO ?", (str(copy.resolve()),))
    except sqlite3.Error as error:
        copy.unlink()
        raise HardwonError(f"{copy} could not be written: {error}.") from None


def new_name(database: Path, occasion: str) -> Path:
    (folder := database.with_name("backups")).mkdir(exist_ok=True)
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**6:06}-{occasion}.db"


def set_aside(database: Path, occasion: str) -> Path:
    """Move it away as it is, with its WAL. No supervisor may be running."""
    aside = new_name(database, occasion)
    note(database, aside)
    for suffix in ("-wal", "-shm", ""):
        if (part := Path(f"{database}{suffix}")).exists():
            part.rename(f"{aside}{suffix}")
    return aside


def made(database: Path) -> list[str]:
    """Also those that are no longer in their place: they may have been moved."""
    known = database.with_name(_LIST)
    names = known.read_text("utf-8", "replace").split("\0") if known.exists() else []
    return list(dict.fromkeys(filter(None, names)))


def note(database: Path, copy: Path) -> None:
    with database.with_name(_LIST).open("ab") as known:
        known.write(bytes(copy.resolve()) + b"\0")
