"""A process that stands between Hardwon and a host's program, and leaves nothing of it running.

Its input is a line of JSON that names the program, then a line of JSON with the program's own
input. When its input ends, as it does however Hardwon dies, so does the program with all that it
started. The program's output is the reaper's. On the reaper's error stream come STARTED or a line
that says why not, the program's own errors, and last EXITED and the status if it ended by itself.

It is run by its path, so it imports only the standard library.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO

STARTED, EXITED = b"started\n", b"\0exited "
_LOOK_S = 0.03
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36  # Linux's.

if sys.platform == "win32":
    _KILL_ON_CLOSE, _PRIORITY_CLASS, _EXTENDED_LIMITS = 0x2000, 0x20, 9

    class _Limits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION."""

        _fields_ = (
            ("times", ctypes.c_int64 * 2),
            ("flags", ctypes.c_uint32),
            ("working_set", ctypes.c_size_t * 2),
            ("processes", ctypes.c_uint32),
            ("affinity", ctypes.c_size_t),
            ("priority", ctypes.c_uint32),
            ("scheduling", ctypes.c_uint32),
            ("io", ctypes.c_uint64 * 6),
            ("memory", ctypes.c_size_t * 4),
        )

    def _take_charge(yields: bool) -> None:
        """All that it starts is in its job, whose only handle closes when it exits."""
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        flags = _KILL_ON_CLOSE | (_PRIORITY_CLASS if yields else 0)
        limits = _Limits(flags=flags, priority=subprocess.BELOW_NORMAL_PRIORITY_CLASS)
        given = (_EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
        if not (
            kernel.SetInformationJobObject(job, *given)
            and kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))
        ):
            raise ctypes.WinError(ctypes.get_last_error())

    def _leave() -> None:
        os._exit(0)

else:

    def _take_charge(yields: bool) -> None:
        os.nice(10 if yields else 0)
        if sys.platform == "linux" and ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
            raise OSError("this system does not let a process adopt its descendants")

    def _leave() -> None:
        """The group bears the reaper's own pid, which therefore is nobody else's."""
        os.killpg(os.getpid(), signal.SIGKILL)


def _die_with_reaper() -> None:
    """For the program itself, should the reaper be killed outright."""
    ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, 9, 0, 0, 0)


def _end_descendants() -> None:
    """On Linux each orphan becomes a child, and a child keeps its pid until it is waited for."""
    while sys.platform == "linux" and (children := list(filter(_is_child, os.listdir("/proc")))):
        ended = [int(pid) for pid in children if _kill(int(pid))]
        for pid in ended:
            os.waitpid(pid, 0)
        if not ended:
            return


def _is_child(pid: str) -> bool:
    with suppress(OSError, ValueError, IndexError), open(f"/proc/{int(pid)}/stat", "rb") as stat:
        return int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid()
    return False


def _kill(pid: int) -> bool:
    with suppress(PermissionError):  # It has become another user's.
        os.kill(pid, 9)
        return True
    return False


def _feed(pipe: IO[bytes], text: str) -> None:
    with suppress(OSError), pipe:
        pipe.write(text.encode(errors="replace"))


def _listen(pipe: IO[bytes], over: threading.Event) -> None:
    with suppress(OSError, ValueError):
        text = json.loads(sys.stdin.buffer.readline())
        # Apart, since a program that reads nothing must not keep us from hearing the end.
        threading.Thread(target=_feed, args=(pipe, text)).start()
        sys.stdin.buffer.read()
    over.set()


def _say(data: bytes) -> None:
    with suppress(OSError):
        sys.stderr.buffer.write(data)
        sys.stderr.buffer.flush()


def _relay(pipe: IO[bytes]) -> None:
    while data := os.read(pipe.fileno(), 2**16):
        _say(data)


def _keep() -> None:
    order, over = json.loads(sys.stdin.buffer.readline()), threading.Event()
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit())
    try:
        _take_charge(order.get("yields", True))
        program = subprocess.Popen(
            order["argv"],
            env=order["environment"],
            cwd=order["folder"],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # Where it can, the reaper stays out of a group that the program may kill.
            start_new_session=sys.platform == "linux",
            preexec_fn=_die_with_reaper if sys.platform == "linux" else None,
        )
    except (OSError, ValueError) as error:
        return _say(f"{error}\n".encode(errors="replace"))
    _say(STARTED)
    (relay := threading.Thread(target=_relay, args=(program.stderr,))).start()
    threading.Thread(target=_listen, args=(program.stdin, over)).start()
    while (status := program.poll()) is None:
        if over.wait(_LOOK_S):
            return None
    _end_descendants()
    relay.join(0.2)
    return _say(b"%s%d" % (EXITED, status))


if __name__ == "__main__":
    try:
        _keep()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _end_descendants()
        _leave()
