"""The processes of one lab, known by its scratch folder in their arguments. It needs Linux."""

import os
import signal
from contextlib import suppress
from pathlib import Path

from ..lab import eventually


def of(lab):
    """The arguments of each, by its pid. A zombie has none."""
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            arguments = Path(f"/proc/{pid}/cmdline").read_bytes()
            if bytes(lab.data) in arguments:
                found[int(pid)] = os.fsdecode(arguments).split("\0")[:-1]
    return found


def serving(lab, actor=None):
    """The pid of the supervisor, or of that actor's own process."""
    ending = ["supervise", str(lab.data), *filter(None, [actor])]
    found = [pid for pid, words in of(lab).items() if words[-len(ending) :] == ending]
    return min(found, default=None)  # A child that is just being forked has its parent's arguments.


def kill(lab, pid):
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: pid not in of(lab))
