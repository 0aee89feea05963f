"""The supervisor's process: `hardwon supervise HOME [ACTOR]`.

Clients start it, and hand it the data folder's lock as its input. Given an actor, it runs that
one alone, for a supervisor that holds the other end of its input.
"""

import gc
import os
import sys
from pathlib import Path


def main(home: str, *actor: str) -> str | None:
    os.umask(0o077)
    os.chdir(home)
    os.closerange(3, 4096)  # Whatever a host left open in its hook.
    # A hook is waiting, and nothing that the imports make is garbage.
    gc.disable()
    from . import wiring

    gc.freeze()
    gc.enable()
    # A hook passes through several threads, and must not wait long for a busy one at each.
    sys.setswitchinterval(0.0005)
    return wiring.run(Path(home), *actor)
