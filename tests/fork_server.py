"""The process that `forking.py` forks the program from. Its argument is a listening socket.

What it runs differs from the installed program in three ways. A supervisor that it starts is forked
too. Hooks are patient, so that a busy machine costs no test a card. And the admin's day never ends,
so that no midnight renews a budget within a test.
"""

import gc
import importlib
import marshal
import os
import pkgutil
import re
import runpy
import select
import signal
import socket
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from hardwon.actors.admin import budget
from hardwon.actors.gateway import courier
from hardwon.bridges import hook_client
from hardwon.console.main import main

from . import forking

_LAYERS = ("protocol", "storage", "actors", "bridges", "console")
# For another system, or with libraries that start threads or that few tests need.
_LEFT_OUT = re.compile("windows|encoder|embedders|hindsight")
_PROGRAM = str(Path(sys.executable).with_name("hardwon"))
_FAULTY = str(Path(__file__).with_name("faulty_supervisor.py"))
_PATIENCE_S = 60


def _import_all():
    for layer in _LAYERS:
        package = importlib.import_module(f"hardwon.{layer}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not _LEFT_OUT.search(module.name):
                importlib.import_module(module.name)
    assert len(os.listdir("/proc/self/task")) == 1, "a thread would not outlive a fork"
    gc.freeze()


def _is_supervisor(argv):
    return argv[:2] in ([_PROGRAM, "supervise"], [sys.executable, _FAULTY])


def _spawn(home, argv, lock, spawn=hook_client.spawn):
    words = [*map(os.fsdecode, argv)]
    if not _is_supervisor(words):
        return spawn(home, argv, lock)
    env = {name: os.environ[name] for name in ("HOME", "PATH") if name in os.environ}
    errors = os.open(f"{home}/supervisor.err", os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600)
    with open(os.devnull, "wb") as null, open(errors, "wb"):
        return forking.ask(ADDRESS, [lock, null.fileno(), errors], words, home, env).close()


def _run(argv):
    match argv:
        case ["await-supervisor", home]:
            with suppress(OSError):  # The hook will meet the same, and deal with it.
                deadline = time.monotonic() + _PATIENCE_S
                hook_client.connect(home, deadline, lambda: hook_client._installed_launcher(home))
            return None
        case [_, script, *_] if script == _FAULTY:
            sys.argv = argv[1:]
            return runpy.run_path(script)
        case _:
            sys.argv = argv
            patch.object(courier, "_RECALL_LIMIT_S", _PATIENCE_S).start()
            patch.multiple(hook_client, WAIT_S=_PATIENCE_S, DEADLINE_S=_PATIENCE_S + 1).start()
            return main()


def _status_of(argv):
    """As the interpreter would work it out."""
    try:
        sys.exit(_run(argv))
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
            return 1
        return end.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


def _become(connection):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, descriptors, *_ = socket.recv_fds(connection, 1, 3)
    with connection.makefile("rb") as request:
        argv, cwd, env = marshal.load(request)
    for number, descriptor in enumerate(descriptors):
        os.dup2(descriptor, number)
        os.close(descriptor)
    sys.stdin = open(0, errors="surrogateescape", closefd=False)  # noqa: SIM115
    sys.stdout, sys.stderr = (open(number, "w", closefd=False) for number in (1, 2))  # noqa: SIM115
    sys.stderr.reconfigure(line_buffering=True)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    if _is_supervisor(argv):  # Nobody waits for it.
        connection.close()
        os.setsid()
        _status_of(argv)
    else:
        connection.sendall(b"%d\n" % os.getpid())
        connection.sendall(b"%d\n" % _status_of(argv))


def _reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _serve():
    signal.signal(signal.SIGCHLD, _reap)
    while sys.stdin not in select.select([sys.stdin, LISTENER], [], [])[0]:
        with LISTENER.accept()[0] as connection:
            if not os.fork():
                try:
                    LISTENER.close()
                    _become(connection)
                finally:
                    os._exit(0)


if __name__ == "__main__":
    LISTENER = socket.socket(fileno=int(sys.argv[1]))
    ADDRESS, hook_client.spawn = LISTENER.getsockname(), _spawn
    patch.object(budget, "_DAY_S", 2**32).start()
    _import_all()
    _serve()
    os._exit(0)
