"""The schema, as the numbered steps in `schema/`. A released step is never edited: add another."""

import sqlite3
from pathlib import Path

from ..protocol.errors import HardwonError

MIGRATIONS = sorted(Path(__file__).with_name("schema").glob("[0-9]*.sql"))


def version_of(db: sqlite3.Connection) -> int:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise HardwonError("The database was written by a newer Hardwon. Upgrade this one.")
    return version


def migrate(db: sqlite3.Connection) -> None:
    version = version_of(db)
    for number, step in enumerate(MIGRATIONS[version:], version + 1):
        script = step.read_text("utf-8")
        # The number is committed with its step, so a kill leaves the step undone, not half done.
        db.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {number}; COMMIT")
