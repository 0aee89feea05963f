"""Copy the WAL into the file beside the writer.

SQLite does that within a commit. After bulk work it takes a third of a second, and each hook would
wait for it. This leaves that commit only the last few pages.
"""

import sqlite3
import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

_EVERY = 3_000  # Rows.


@dataclass
class Checkpoints:
    path: Path
    _rows: int = 0
    _thread: threading.Thread | None = None

    def note(self, rows: int) -> None:
        self._rows += rows
        if self._rows >= _EVERY and not (self._thread and self._thread.is_alive()):
            self._rows, self._thread = 0, threading.Thread(target=self._run, daemon=True)
            self._thread.start()

    def finish(self) -> None:
        if self._thread:
            self._thread.join()

    def _run(self) -> None:
        existing = f"{self.path.absolute().as_uri()}?mode=rw"
        # The writer meets the same trouble, and reports it.
        with suppress(sqlite3.Error), closing(sqlite3.connect(existing, uri=True)) as db:
            db.execute("PRAGMA wal_checkpoint(PASSIVE)")
