"""Waiting for a program, so that Ctrl-C or a kill leaves nothing of it."""

import os
import signal
from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import trio

from ...bridges.headless import running
from ...bridges.headless.texts import last_words
from ...protocol.errors import HardwonError
from ...protocol.runs import Exit, Sandbox
from ...protocol.text import one_line

T = TypeVar("T")

LARGEST_OUTPUT = 64 * 2**20
_QUESTION_S = 120


def run(
    argv: Sequence[str],
    environment: Mapping[str, str],
    folder: Path,
    limit_s: float,
    text: str = "",
) -> running.Run:
    """At the usual priority, since it is timed."""

    def begin() -> Awaitable[running.Run]:
        deadline = trio.current_time() + limit_s
        return running.run(
            argv, environment, folder, deadline, text, largest=LARGEST_OUTPUT, yields=False
        )

    return _wait(begin)


def output_of(argv: Sequence[str], environment: Mapping[str, str], folder: Path) -> str:
    if (seen := run(argv, environment, folder, _QUESTION_S)).status != 0:
        why = one_line(last_words(seen), 200) or "it gave no answer"
        raise HardwonError(f"`{Path(argv[0]).name} {' '.join(argv[1:])}` failed: {why}")
    return seen.out.decode(errors="replace")


def in_shell(sandbox: Sandbox, command: str, folder: Path, limit_s: float) -> Exit:
    return _wait(lambda: sandbox.run(command, folder, os.get_exec_path(), limit_s))


def _wait(begin: Callable[[], Awaitable[T]]) -> T:
    try:
        return trio.run(begin)
    except BaseExceptionGroup as group:
        if group.subgroup(KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


def end_as_by_ctrl_c() -> None:
    """Also when the terminal closes, or the process is asked to end. `nohup` is obeyed."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A script may have it ignored.
    for number in (getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP")):
        if number and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def _interrupt(*_: object) -> None:
    """By way of Ctrl-C, for which trio has a handler of its own while it runs."""
    signal.raise_signal(signal.SIGINT)


@contextmanager
def undisturbed() -> Generator[None]:
    """Ctrl-C waits until the block is over."""
    heard: list[int] = []
    before = signal.signal(signal.SIGINT, lambda number, _: heard.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
    if heard:
        raise KeyboardInterrupt
