"""Work on the database file itself, for which the supervisor is stopped."""

import sqlite3
from collections.abc import Generator
from contextlib import closing, contextmanager
from pathlib import Path

from ..protocol.errors import HardwonError
from ..storage import backups, opening
from .client import Client
from .home import database_file


@contextmanager
def transaction(client: Client) -> Generator[sqlite3.Connection]:
    file = database_file(client.home)
    with client.without_supervisor(), closing(opening.prepare(file)) as db:
        try:
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db
        except sqlite3.Error as error:
            raise HardwonError(f"{file}: {error}. Nothing was changed.") from None


def read_only(file: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True))


def copies(home: Path) -> list[str]:
    """The files that no erasure reaches."""
    return backups.made(database_file(home)) + [str(file) for file in home.glob("spool/*.aside")]
