"""The supervisor's process: `hardwon supervise HOME [ACTOR]`.

Clients start it, and hand it the data folder's lock as its input. Given an actor, it runs that
one alone, for a supervisor that holds the other end of its input.
"""

import os
import sys
from pathlib import Path

from .startup import importing_quickly


def main(home: str, *actor: str) -> str | None:
    os.umask(0o077)
    os.chdir(home)
    os.closerange(3, 4096)  # Whatever a host left open in its hook.
    with importing_quickly():
        from . import wiring
    # A hook passes through several threads, and must not wait long for a busy one at each.
    sys.setswitchinterval(0.0005)
    return wiring.run(Path(home), *actor)
