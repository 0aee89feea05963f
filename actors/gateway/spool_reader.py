"""Record what hooks left in the spool. It takes the same way as a live event, and shows nothing."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

import trio
from msgspec import msgpack

from ...protocol.messages import Hook
from ...protocol.wire import UNREADABLE
from ..runtime.attempts import retry
from ..runtime.feed import Feed
from .recorder import Recorded, Recorder


@dataclass
class SpoolReader:
    recorder: Recorder
    feed: Feed
    announce: Callable[[list[Recorded]], None]
    hang_limit_s: float
    _woken: trio.Event = field(default_factory=trio.Event)
    _drained: trio.Event = field(default_factory=trio.Event)

    def wake(self) -> None:
        if not self.recorder.spool.is_empty():
            self._woken.set()

    async def drain(self) -> None:
        """Return once the spool is empty."""
        while self.recorder.spool.waiting():
            self._woken.set()
            await self._drained.wait()

    async def run(self) -> NoReturn:
        spool = self.recorder.spool
        while True:
            self._woken = trio.Event()
            spool.sweep(self.feed.now())
            for file in sorted(spool.waiting(), key=spool.attempts):  # A retry may have to wait.
                attempts = spool.attempts(file)
                async with retry(self.recorder.db, attempts) if attempts else nullcontext():
                    await self._drain(file)
            self._drained.set()
            self._drained = trio.Event()
            await self._woken.wait()

    async def _drain(self, file: Path) -> None:
        spool = self.recorder.spool
        with spool.attempt(file) as data, trio.fail_after(self.hang_limit_s):
            if data is None:
                self.feed.alert("set_aside", "gateway", f"{file.stem} keeps failing")
                spool.redact_set_aside(file, self.recorder.redacted)
                return
            try:
                hook = msgpack.decode(data, type=Hook)
            except UNREADABLE:
                spool.note_loss("unreadable")
            else:
                self.announce(await self.recorder.record(hook, was_spooled=True))
