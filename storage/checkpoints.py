"""Copy the WAL into the file beside the writer.

SQLite does that within a commit, which then takes up to a third of a second, and each hook would
wait for it. The WAL starts afresh only once all of it is copied, so bulk work pauses meanwhile.
"""

import os
import sqlite3
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import trio

_WAL_SIZE = 16 * 2**20
_OVERGROWN = 4 * _WAL_SIZE
_PASSES = 5  # Each copies what hooks wrote during the one before.
_LOOK_S, _PATIENCE_S = 0.02, 1

PRAGMAS = (
    f"journal_size_limit = {_WAL_SIZE}",  # So the WAL is larger only while it is due.
    "wal_autocheckpoint = 50000",  # Pages. Should this fall behind, SQLite's own way sets in.
)


@dataclass
class Checkpoints:
    path: Path
    _thread: threading.Thread | None = None

    def begin_if_due(self) -> None:
        if self._size() > _WAL_SIZE and not self._is_running():
            self._thread = threading.Thread(target=self._run, daemon=True)
            self._thread.start()

    async def wait(self) -> None:
        if self._thread and self._is_running():
            # Not `finish`: by then a hook may have made the next thread, and not yet started it.
            await trio.to_thread.run_sync(self._thread.join, abandon_on_cancel=True)

    def finish(self) -> None:
        if self._thread:
            self._thread.join()

    def _is_running(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def _size(self) -> int:
        try:
            return os.path.getsize(f"{self.path}-wal")
        except OSError:
            return 0

    def _run(self) -> None:
        existing = f"{self.path.absolute().as_uri()}?mode=rw"
        # The writer meets the same trouble, and reports it.
        with suppress(sqlite3.Error), closing(sqlite3.connect(existing, uri=True)) as db:
            _catch_up(db)
            if self._size() > _OVERGROWN:
                self._outwait_readers(db)

    def _outwait_readers(self, db: sqlite3.Connection) -> None:
        """One reader after another would keep the WAL for as long as bulk work adds to it."""
        db.execute("PRAGMA busy_timeout = 0")  # RESTART would keep hooks out while it waits.
        until = time.monotonic() + _PATIENCE_S
        while self._size() > _OVERGROWN and time.monotonic() < until:
            _, written, copied = db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            if written == copied and not db.execute("PRAGMA wal_checkpoint(RESTART)").fetchone()[0]:
                return
            time.sleep(_LOOK_S)


def _catch_up(db: sqlite3.Connection) -> None:
    before = None
    for _ in range(_PASSES):
        _, written, copied = db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if before and (written == copied == before or written < before):
            return
        before = written
