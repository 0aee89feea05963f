"""Work on the database file itself, for which the supervisor is stopped."""

import sqlite3
from collections.abc import Generator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from ..protocol.errors import HardwonError
from ..protocol.hindsight import named
from ..storage import backups, hindsight, opening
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


def banks_holding(home: Path, ids: Sequence[str] = (), project: int | None = None) -> list[str]:
    """The banks of Hindsight that have one of these memories, or any of that project."""
    with closing(opening.connect(database_file(home))) as db:
        return [f"the {named(target)}" for target in hindsight.holding(db, ids, project)]
