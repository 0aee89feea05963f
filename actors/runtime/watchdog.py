"""The last resort against a hang that never yields, and that no trio deadline can see."""

import math
import os
import signal
import sys
import threading
import time
from dataclasses import dataclass

import trio

if sys.platform == "win32":

    class _Timer(threading.Thread):
        """Windows has no timer of CPU time. This one cannot end C code that keeps the GIL."""

        deadline = math.inf

        def run(self) -> None:
            while time.process_time() < self.deadline:
                time.sleep(1)
            os._exit(1)  # pyright: ignore[reportPrivateUsage]

    _timer = _Timer(daemon=True)

    def _end_after(cpu_s: float) -> None:
        _timer.deadline = time.process_time() + cpu_s if cpu_s else math.inf
        if not _timer.is_alive():
            _timer.start()

else:

    def _end_after(cpu_s: float) -> None:
        signal.setitimer(signal.ITIMER_PROF, cpu_s)


@dataclass(eq=False)
class Watchdog(trio.abc.Instrument):
    """The process ends if it burns `limit_s` of CPU without a turn of the event loop.

    It counts CPU time, so neither an idle nor a suspended process runs it down.
    """

    limit_s: float

    @staticmethod
    def stop() -> None:
        _end_after(0)

    def before_io_wait(self, timeout: float) -> None:
        _end_after(self.limit_s)
