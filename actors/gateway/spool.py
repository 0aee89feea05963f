"""The events that hooks left on disk while the gateway could not take them.

The hook client writes `<time>-<id>.0`. The digit counts the attempts at recording the event, so
that one which keeps crashing the gateway is found out, even if it takes the process with it.
"""

import os
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...storage.database import is_outage
from ..runtime.consumer import MOST_ATTEMPTS

_ASIDE = ".aside"
_LOST = "lost-"  # These files grow by one byte for each loss, which needs no lock.


@dataclass
class Spool:
    folder: Path

    def waiting(self) -> list[Path]:
        """Oldest first."""
        return [self.folder / name for name in sorted(self._names()) if name[-1].isdigit()]

    @contextmanager
    def attempt(self, file: Path) -> Generator[bytes | None]:
        """The content, or None if the file is set aside. It goes if the block ends well."""
        attempts = int(file.suffix[1:])
        if attempts >= MOST_ATTEMPTS:
            file.rename(file.with_suffix(_ASIDE))
            yield None
            return
        counted = file.rename(file.with_suffix(f".{attempts + 1}"))
        try:
            yield counted.read_bytes()
        except Exception as error:
            if is_outage(error):
                counted.rename(file)
            raise
        counted.unlink()

    def count_set_aside(self) -> int:
        return sum(name.endswith(_ASIDE) for name in self._names())

    def note_loss(self, cause: str) -> None:
        self.folder.mkdir(exist_ok=True)
        with (self.folder / f"{_LOST}{cause}").open("ab") as counter:
            counter.write(b".")

    def losses(self) -> dict[str, int]:
        return {
            name.removeprefix(_LOST): (self.folder / name).stat().st_size
            for name in self._names()
            if name.startswith(_LOST)
        }

    def _names(self) -> list[str]:
        return os.listdir(self.folder) if self.folder.exists() else []
