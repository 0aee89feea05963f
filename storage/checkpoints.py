"""Copy the WAL into the file beside the writer.

SQLite does that within a commit, which then takes up to a third of a second, and each hook would
wait for it. The WAL starts afresh only once all of it is copied, so bulk work pauses meanwhile.
"""

import os
import sqlite3
import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import trio

_WAL_SIZE = 16 * 2**20
_PASSES = 5  # Each copies what hooks wrote during the one before.

PRAGMAS = (
    f"journal_size_limit = {_WAL_SIZE}",  # So the WAL is larger only while it is due.
    "wal_autocheckpoint = 50000",  # Pages. Should this fall behind, SQLite's own way sets in.
)


@dataclass
class Checkpoints:
    path: Path
    _thread: threading.Thread | None = None

    def begin_if_due(self) -> None:
        with suppress(OSError):
            if os.path.getsize(f"{self.path}-wal") > _WAL_SIZE and not self._is_running():
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    async def wait(self) -> None:
        if self._is_running():
            await trio.to_thread.run_sync(self.finish, abandon_on_cancel=True)

    def finish(self) -> None:
        if self._thread:
            self._thread.join()

    def _is_running(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def _run(self) -> None:
        existing = f"{self.path.absolute().as_uri()}?mode=rw"
        # The writer meets the same trouble, and reports it.
        with suppress(sqlite3.Error), closing(sqlite3.connect(existing, uri=True)) as db:
            before = None
            for _ in range(_PASSES):
                _, written, copied = db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
                if before and (written == copied == before or written < before):
                    return
                before = written
