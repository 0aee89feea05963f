"""Run the program in a process that is forked from one which has done its imports. It needs Linux.

The imports are most of what a command, a server or a supervisor costs, and the tests start
thousands. `fork_server.py` is the other side.
"""

import atexit
import marshal
import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from threading import Lock

_STREAMS = {"stdin": "wb", "stdout": "rb", "stderr": "rb"}
_starting = Lock()


@cache
def _address():
    """Each process has a server of its own, which is thus in its network namespace."""
    stack = ExitStack()
    atexit.register(stack.close)
    address = f"{stack.enter_context(tempfile.TemporaryDirectory(prefix='hardwon-fork-'))}/socket"
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        server = subprocess.Popen(
            [sys.executable, "-m", "tests.fork_server", str(listener.fileno())],
            cwd=Path(__file__).parents[1],
            env={"LANG": "C.UTF-8", "MALLOC_ARENA_MAX": "1"},
            stdin=subprocess.PIPE,  # It leaves when this is closed.
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
    stack.enter_context(server)
    return address


def ask(address, descriptors, *request):
    """Returns the server's replies: a line with the pid, and later one with the exit status."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"."], descriptors)
        connection.sendall(marshal.dumps(request))
        return connection.makefile()


class Process:
    """As much of `Popen` as the tests need. A stream is a file or a PIPE, or else it is null."""

    returncode = None

    def __init__(self, argv, cwd, env, **streams):
        with _starting:
            address = _address()
        with ExitStack() as theirs:
            descriptors = []
            for name, mode in _STREAMS.items():
                stream = streams.get(name) or theirs.enter_context(open(os.devnull, "r+b"))
                if stream == subprocess.PIPE:
                    ends = dict(zip(("rb", "wb"), os.pipe(), strict=True))
                    setattr(self, name, open(ends.pop(mode), mode))  # noqa: SIM115
                    (other,) = ends
                    stream = theirs.enter_context(open(ends[other], other))
                descriptors.append(stream.fileno())
            env = {name: os.fspath(value) for name, value in env.items()}
            self._replies = ask(address, descriptors, [*map(os.fspath, argv)], os.fspath(cwd), env)
        self.pid = int(self._replies.readline())

    def terminate(self):
        os.kill(self.pid, signal.SIGTERM)

    def wait(self):
        if self.returncode is None:
            with self._replies:
                self.returncode = int(self._replies.read() or -1)  # A signal has ended it.
        return self.returncode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in _STREAMS.keys() & vars(self):
            getattr(self, name).close()
        self.wait()


def run(argv, cwd, env, given=b""):
    """Its output is in bytes."""
    with ExitStack() as stack:
        files = {name: stack.enter_context(tempfile.TemporaryFile()) for name in _STREAMS}
        os.pwrite(files["stdin"].fileno(), given, 0)
        status = Process(argv, cwd, env, **files).wait()
        said = (Path(f"/dev/fd/{files[name].fileno()}").read_bytes() for name in [*files][1:])
        return subprocess.CompletedProcess(argv, status, *said)
