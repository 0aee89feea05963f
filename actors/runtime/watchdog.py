"""The last resort against a hang that never yields, and that no trio deadline can see."""

import signal
from dataclasses import dataclass

import trio


@dataclass(eq=False)
class Watchdog(trio.abc.Instrument):
    """The kernel ends the process if it burns `limit_s` of CPU without a turn of the event loop.

    Counting CPU time needs no thread, and neither an idle nor a suspended process runs it down.
    """

    limit_s: float

    @staticmethod
    def stop() -> None:
        signal.setitimer(signal.ITIMER_PROF, 0)

    def before_io_wait(self, timeout: float) -> None:
        signal.setitimer(signal.ITIMER_PROF, self.limit_s)
