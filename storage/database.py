"""The connections of one process: one that writes, and two that read."""

import sqlite3
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import aiosqlite
import trio
from anyio.from_thread import BlockingPortal, start_blocking_portal

from ..protocol.errors import HardwonError
from .migrations import migrate

T = TypeVar("T")

Row = Sequence[Any]

_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_NOTADB,
}


class Statement(NamedTuple):
    sql: str
    rows: Sequence[Row | dict[str, Any]]  # It runs once for each.


def is_outage(error: BaseException) -> bool:
    """Is the disk or the file to blame, rather than what was being stored?"""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _OUTAGES


@dataclass
class Database:
    reader: sqlite3.Connection  # For look-ups by index, which cost less than a hop to a thread.
    _scanner: sqlite3.Connection
    _writer: aiosqlite.Connection
    _portal: BlockingPortal
    _scanning: trio.Lock = field(default_factory=trio.Lock)
    _writing: trio.Lock = field(default_factory=trio.Lock)

    async def scan(self, read: Callable[[sqlite3.Connection], T]) -> T:
        """Run a read that may be long, without holding up the other actors."""
        async with self._scanning:
            return await trio.to_thread.run_sync(read, self._scanner)

    async def write(self, statements: Sequence[Statement]) -> list[Row]:
        """Commit all or none, and return what the last one returned.

        Once begun it is never cancelled, so the rows exist exactly if it returns.
        """
        async with self._writing:
            due = [statement for statement in statements if statement.rows]
            return await _hop(self._portal, lambda: self._commit(due))

    async def _commit(self, statements: Sequence[Statement]) -> list[Row]:
        if len(statements) == 1 and len(statements[0].rows) == 1:
            return await self._execute(statements[0])  # Atomic by itself, and two hops fewer.
        returned: list[Row] = []
        await self._writer.execute("BEGIN IMMEDIATE")
        try:
            for statement in statements:
                returned = await self._execute(statement)
            await self._writer.commit()
        except BaseException:
            await self._writer.rollback()
            raise
        return returned

    async def _execute(self, statement: Statement) -> list[Row]:
        if len(statement.rows) == 1:
            return list(await self._writer.execute_fetchall(statement.sql, statement.rows[0]))
        await self._writer.executemany(statement.sql, statement.rows)
        return []


async def _hop(portal: BlockingPortal, work: Callable[[], Awaitable[T]]) -> T:
    """aiosqlite needs asyncio, which runs in the portal's thread."""
    return await trio.to_thread.run_sync(portal.call, work)


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(path, isolation_level=None, check_same_thread=False)


def _prepare(db: sqlite3.Connection, path: Path) -> None:
    try:
        db.execute("PRAGMA journal_mode = WAL")
        migrate(db)
    except sqlite3.DatabaseError as error:
        raise HardwonError(
            f"{path} cannot be opened: {error}. It was left as it is; "
            "to start afresh, move it away together with its -wal file."
        ) from error


@asynccontextmanager
async def open_database(path: Path) -> AsyncGenerator[Database]:
    async def connect_writer() -> aiosqlite.Connection:
        writer = await aiosqlite.connect(path, isolation_level=None)
        # A commit then outlives a kill, though not a power cut, and costs no wait for the disk.
        await writer.execute("PRAGMA synchronous = NORMAL")
        return writer

    with closing(_connect(path)) as reader, closing(_connect(path)) as scanner:
        _prepare(reader, path)
        with start_blocking_portal("asyncio") as portal:
            writer = await _hop(portal, connect_writer)
            try:
                yield Database(reader, scanner, writer, portal)
            finally:
                with trio.CancelScope(shield=True):  # An open connection hangs the exit.
                    await _hop(portal, writer.close)
