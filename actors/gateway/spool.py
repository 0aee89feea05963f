"""The events that hooks left on disk while the gateway could not take them.

The hook client writes `<time>-<id>.0`. The digit counts the attempts at recording the event, so
that one which keeps crashing the gateway is found out, even if it takes the process with it.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..runtime.attempts import MOST_ATTEMPTS, is_blameless

_WAITING = re.compile(r"[^.]+\.\d$")
_UNFINISHED, _ABANDONED_AFTER_S = ".new", 60
_ASIDE = ".aside"
_UNWRITTEN = ".lost"  # An empty file, in place of an event for which the disk had no room.
# These files grow by one byte for each loss, which needs no lock.
_LOST, _UNREAD = "lost-", "unread-"


@dataclass
class Spool:
    folder: Path

    def waiting(self) -> list[Path]:
        """Oldest first."""
        return [self.folder / name for name in sorted(self._names()) if _WAITING.match(name)]

    def is_empty(self) -> bool:
        return not self._names()

    def attempts(self, file: Path) -> int:
        return int(file.suffix[1:])

    @contextmanager
    def attempt(self, file: Path) -> Generator[bytes | None]:
        """The content, or None if the file is set aside. It goes if the block ends well."""
        attempts = self.attempts(file)
        if attempts >= MOST_ATTEMPTS:
            file.rename(file.with_suffix(_ASIDE))
            yield None
            return
        counted = file.rename(file.with_suffix(f".{attempts + 1}"))
        try:
            yield counted.read_bytes()
        except BaseException as error:
            if is_blameless(error):
                counted.rename(file)
            raise
        counted.unlink()

    def redact_set_aside(self, file: Path, redact: Callable[[bytes], bytes]) -> None:
        """It will never be drained, and so it must not stay raw."""
        aside = file.with_suffix(_ASIDE)
        aside.write_bytes(redact(aside.read_bytes()))

    def sweep(self, now: float) -> None:
        """Count what hooks could not write. One that was killed has left half an event, raw."""
        for name in (name for name in self._names() if name.endswith((_UNWRITTEN, _UNFINISHED))):
            file = self.folder / name
            with suppress(OSError):  # The hook has finished meanwhile, or the disk is still full.
                if name.endswith(_UNWRITTEN):
                    self.note_loss("disk_full")
                    file.unlink()
                elif now - file.stat().st_mtime > _ABANDONED_AFTER_S:
                    file.unlink()
                    self.note_loss("unreadable")

    def count_set_aside(self) -> int:
        return sum(name.endswith(_ASIDE) for name in self._names())

    def note_loss(self, cause: str, host: str = "") -> None:
        self.folder.mkdir(exist_ok=True)
        for name in (f"{_LOST}{cause}", *[f"{_UNREAD}{host}"] * bool(host)):
            with (self.folder / name).open("ab") as counter:
                counter.write(b".")

    def losses(self) -> dict[str, int]:
        unswept = Counter(disk_full=sum(name.endswith(_UNWRITTEN) for name in self._names()))
        return dict(Counter(self._counters(_LOST)) + unswept)

    def unreadable(self) -> dict[str, int]:
        return self._counters(_UNREAD)

    def _counters(self, prefix: str) -> dict[str, int]:
        return {
            name.removeprefix(prefix): (self.folder / name).stat().st_size
            for name in self._names()
            if name.startswith(prefix)
        }

    def _names(self) -> list[str]:
        return os.listdir(self.folder) if os.path.isdir(self.folder) else []
