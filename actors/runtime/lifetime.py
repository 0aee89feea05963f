"""When the supervisor's process ends: on request, or after a time with nothing to do."""

from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from ...protocol.errors import Unavailable

_BUSY_RECHECK_S = 1


@dataclass
class Lifetime:
    idle_exit_s: float
    # Raises Unavailable if the program was replaced. Does not return if its data folder is gone.
    check_home: Callable[[], None]
    _last_activity: float = field(default_factory=trio.current_time)
    first_request: trio.Event = field(default_factory=trio.Event)  # Set once it is answered.
    _stopped: trio.Event = field(default_factory=trio.Event)

    def note_activity(self) -> None:
        try:
            self.check_home()
        except Unavailable:
            self.stop()
            raise
        self._last_activity = trio.current_time()

    def stop(self) -> None:
        self._stopped.set()

    async def wait(self, is_busy: Callable[[], bool]) -> None:
        while not self._stopped.is_set():
            left = self._last_activity + self.idle_exit_s - trio.current_time()
            if left <= 0 and not is_busy():
                return
            with trio.move_on_after(left if left > 0 else _BUSY_RECHECK_S):
                await self._stopped.wait()
