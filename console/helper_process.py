"""What a process does first that works for an actor, which holds the other end of its input."""

import logging
import os
import threading
from pathlib import Path

import trio

from . import system


def begin_as_helper(home: Path, status_if_left_alone: int) -> None:
    def end_with_the_supervisor() -> None:
        trio.run(system.wait_for_end_of_input)
        os._exit(status_if_left_alone)  # pyright: ignore[reportPrivateUsage]

    system.lower_priority()
    threading.Thread(target=end_with_the_supervisor, daemon=True).start()
    logging.basicConfig(filename=home / "hardwon.log", format="%(asctime)s %(message)s")
