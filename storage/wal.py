"""The WAL that a supervisor leaves if it does not end in order.

SQLite reads it up to the first frame that is damaged, and drops the rest without a word.
"""

import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from . import backups

_LAST_COMMIT = slice(16, 20)  # "mxFrame", in the header of the WAL's index.


def was_left(database: Path) -> bool:
    return any(Path(f"{database}{suffix}").exists() for suffix in ("-wal", "-shm"))


def drops_commits(database: Path) -> bool:
    """Only the first look can tell. This process must not have the database open."""
    try:
        if not (committed := _frames(database)):
            return False
        # This rebuilds the index from the WAL. Being read-only, it moves nothing out as it closes.
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as db:
            db.execute("PRAGMA user_version")
        return _frames(database) < committed
    except (OSError, sqlite3.Error):
        return False  # Opening the database will say what is wrong.


def keep(database: Path) -> None:
    """With the database that it belongs to, before the next commit overwrites it."""
    copy = backups.new_name(database, "damaged-wal")
    backups.note(database, copy)
    for suffix in ("-wal", ""):
        shutil.copy(f"{database}{suffix}", f"{copy}{suffix}")


def _frames(database: Path) -> int:
    with open(f"{database}-shm", "rb") as index:
        return int.from_bytes(index.read(_LAST_COMMIT.stop)[_LAST_COMMIT], sys.byteorder)
