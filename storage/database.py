"""The connections of one process: one that writes, and some that read."""

import asyncio
import sqlite3
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import aiosqlite
import trio

from .checkpoints import PRAGMAS, Checkpoints
from .opening import connect, in_one_snapshot, prepare
from .statements import Row, Statement

T = TypeVar("T")

_BULK_ROWS = 100  # No hook writes so many.
_MOST_IDLE = 4  # Readers. Each holds half a megabyte.
_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_NOTADB,
}


def is_outage(error: BaseException) -> bool:
    """Is the disk or the file to blame, rather than what was being stored?"""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _OUTAGES


@dataclass
class Database:
    reader: sqlite3.Connection  # For look-ups by index, which cost less than a hop to a thread.
    _path: Path
    _writer: aiosqlite.Connection
    _loop: asyncio.AbstractEventLoop
    _checkpoints: Checkpoints
    # Held while work that was cut off is tried again. If the process then dies, it is of that work.
    retrying: trio.Lock = field(default_factory=trio.Lock)
    opened_at: float = field(default_factory=trio.current_time)
    _writing: trio.Lock = field(default_factory=trio.Lock)
    _idle: list[sqlite3.Connection] = field(default_factory=list[sqlite3.Connection])

    async def scan(self, read: Callable[[sqlite3.Connection], T]) -> T:
        """Run a read in a thread, so that no other actor waits for it, however long it takes."""
        db = self._idle.pop() if self._idle else connect(self._path)
        in_use, is_abandoned = threading.Lock(), False

        def run() -> T:
            with in_use:
                return in_one_snapshot(db, read)

        def discard() -> None:
            with in_use:
                db.close()

        try:
            return await trio.to_thread.run_sync(run, abandon_on_cancel=True)
        except trio.Cancelled:
            is_abandoned = True  # For good, or the interrupt could hit the next scan.
            db.interrupt()
            raise
        finally:
            if is_abandoned:
                threading.Thread(target=discard, daemon=True).start()
            elif len(self._idle) < _MOST_IDLE:
                self._idle.append(db)
            else:
                db.close()

    async def write(self, statements: Sequence[Statement]) -> list[Row]:
        """Commit all or none, and return what the last one returned.

        Once begun it is never cancelled, so the rows exist exactly if it returns.
        """
        if not (statements := [statement for statement in statements if statement.rows]):
            return []
        if sum(len(statement.rows) for statement in statements) >= _BULK_ROWS:
            await self._checkpoints.wait()
        async with self._writing:
            returned = await _hop(self._loop, self._commit(statements))
        self._checkpoints.begin_if_due()
        return returned

    async def close(self) -> None:
        self._checkpoints.finish()
        await _hop(self._loop, self._writer.close())  # An open one would hang the exit.
        while self._idle:
            self._idle.pop().close()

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


async def _hop(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    """To asyncio and back. A thread that waited for the result would double a write's cost."""
    token, done = trio.lowlevel.current_trio_token(), trio.Event()
    future = asyncio.run_coroutine_threadsafe(work, loop)
    future.add_done_callback(lambda _: token.run_sync_soon(done.set))
    with trio.CancelScope(shield=True):
        await done.wait()
    return future.result()


@contextmanager
def _asyncio_in_a_thread() -> Generator[asyncio.AbstractEventLoop]:
    """aiosqlite needs it. To import anyio's portal for this would add a tenth to a cold start."""
    with closing(asyncio.new_event_loop()) as loop:
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            yield loop
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()


@asynccontextmanager
async def open_database(path: Path) -> AsyncGenerator[Database]:
    async def connect_writer() -> aiosqlite.Connection:
        writer = await aiosqlite.connect(path, isolation_level=None)
        # A commit then outlives a kill, though not a power cut, and costs no wait for the disk.
        await writer.execute("PRAGMA synchronous = NORMAL")
        for pragma in PRAGMAS:
            await writer.execute(f"PRAGMA {pragma}")
        await writer.execute("PRAGMA cache_size = -8000")
        await writer.execute("PRAGMA temp_store = MEMORY")  # For each statement's own journal.
        return writer

    with closing(prepare(path)) as reader, _asyncio_in_a_thread() as loop:
        writer = await _hop(loop, connect_writer())
        database = Database(reader, path, writer, loop, Checkpoints(path))
        try:
            yield database
        finally:
            await database.close()
