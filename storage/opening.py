"""Open the database file, and bring it to today's schema."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..protocol.errors import HardwonError
from . import backups, migrations

T = TypeVar("T")

_SMALL_CACHE = "PRAGMA cache_size = -192"  # In KiB. The system caches the file as well.


def connect(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    db.execute(_SMALL_CACHE)
    return db


def in_one_snapshot(db: sqlite3.Connection, read: Callable[[sqlite3.Connection], T]) -> T:
    """Its queries then agree with each other, and each is spared taking the locks."""
    db.execute("BEGIN")
    try:
        return read(db)
    finally:
        db.rollback()


def prepare(path: Path) -> sqlite3.Connection:
    try:
        db = connect(path)
        if 0 < (version := migrations.version_of(db)) < len(migrations.MIGRATIONS):
            backups.make(path, backups.new_name(path, f"schema-{version}"))
        # Only a new file takes it. With the usual size, a row of 2 to 4 kB has a page to itself.
        db.execute("PRAGMA page_size = 2048")
        db.execute("PRAGMA journal_mode = WAL")
        migrations.migrate(db)
    except sqlite3.DatabaseError as error:
        damaged = error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        remedy = (
            "It was left as it is; `hardwon doctor --fix` or `restore-backup` sets it aside."
            if damaged
            else "Check that its disk has room and can be written to."
        )
        raise HardwonError(f"{path} cannot be opened: {error}. {remedy}") from error
    return db
