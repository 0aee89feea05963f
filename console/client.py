"""How a command reaches the supervisor."""

import os
import time
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from ..bridges import hook_client
from ..bridges.hook_client import NotRunning
from ..bridges.hosts import SESSION_VARIABLES
from ..protocol import paths, wire
from ..protocol.errors import HardwonError, Unavailable
from ..protocol.governance import Govern, Receipt
from ..protocol.memory import Caller
from ..protocol.messages import Command, FolderCounts, GetStatus, ProjectRequest, Status, Stop
from . import withdrawals
from .home import data_folder, installed_or_own_supervisor, last_error
from .system import is_running

T = TypeVar("T")

_WAIT_S = 20
_WAIT_FOR_RESTART_S = 3


def run_by_agent() -> bool:
    return any(os.environ.get(name) for names in SESSION_VARIABLES.values() for name in names)


def conversation_of_shell() -> str:
    """That of the agent whose shell this is. Inside two hosts at once, it does not guess."""
    hosts = [host for host, names in SESSION_VARIABLES.items() if any(map(os.environ.get, names))]
    if len(hosts) != 1:
        return ""
    # A subagent's thread is not its session, and "SESSION" sorts first.
    names = sorted(name for name in SESSION_VARIABLES[hosts[0]] if name.endswith("_ID"))
    session = next(filter(None, map(os.environ.get, names)), "")
    return session and f"{hosts[0]}:{session}"


def caller() -> Caller:
    return "agent" if run_by_agent() else "person"


def _no_launcher() -> list[bytes]:
    raise NotRunning


@dataclass
class Client:
    home: Path
    cwd: str
    conversation: str = ""
    folder_counts: FolderCounts = "always"
    by: Caller = field(default_factory=caller)
    starts: bool = True  # A supervisor, if there is none. Else it raises NotRunning.

    @classmethod
    def here(cls) -> "Client":
        try:
            cwd = os.getcwdb().decode(errors="replace")  # As a host would report it.
        except FileNotFoundError:
            raise HardwonError("The current folder no longer exists. Change to another.") from None
        return cls(data_folder(), cwd)

    def about_project(self, request: ProjectRequest, expected: type[T]) -> T:
        return self.ask(
            Command(
                cwd=paths.real(self.cwd),
                by=self.by,
                conversation=self.conversation,
                folder_counts=self.folder_counts,
                request=request,
            ),
            expected,
        )

    def status(self, days: int = 0) -> Status:
        return self.about_project(GetStatus(days=days), Status)

    def settle(self) -> None:
        """Wait, though not for ever, until all that has happened is learned from."""
        deadline = time.monotonic() + _WAIT_S
        while self.status().pending and time.monotonic() < deadline:
            time.sleep(0.01)

    def govern(self, request: Govern) -> Receipt:
        receipt = self.about_project(replace(request, request_id=os.urandom(12).hex()), Receipt)
        withdrawals.note(self.home, receipt)
        return receipt

    def ask(self, message: object, expected: type[T]) -> T:
        """Every request is safe to repeat, so one that meets a restart is sent again."""
        give_up = time.monotonic() + _WAIT_FOR_RESTART_S
        while True:
            try:
                return wire.decode_reply(self._exchange(message, self.starts), expected)
            except NotRunning:
                if not self.starts:
                    raise
                # With nothing to say for itself it was killed, and the next may do better.
                cause = last_error(self.home)
                if cause or time.monotonic() > give_up:
                    cause = cause or "it was killed"
                    raise HardwonError(f"The supervisor cannot start: {cause}") from None
            except (Unavailable, ConnectionError):
                if time.monotonic() > give_up:
                    raise
            time.sleep(0.02)

    def stop(self, wait_s: float = _WAIT_S) -> int | None:
        """Returns the pid of the supervisor that was stopped, if there was one."""
        pid, deadline = None, time.monotonic() + wait_s
        while time.monotonic() < deadline:
            if (lock := hook_client.take_lock(str(self.home))) is not None:
                os.close(lock)
                return pid
            # The next has started already. This one may be a zombie of the viewer that started it.
            holder = (self.home / "supervisor.lock").read_text().strip()
            if pid and (not is_running(pid) or holder not in ("", str(pid))):
                return pid
            try:
                pid = pid or wire.decode_reply(self._exchange(Stop(), start=False), int)
            except (Unavailable, ConnectionError, NotRunning):
                pid = None
            time.sleep(0.01)
        raise HardwonError(self._stuck())

    @contextmanager
    def without_supervisor(self) -> Generator[None]:
        """No other can start meanwhile, so the database is the caller's alone. Hooks spool."""
        while (lock := hook_client.take_lock(str(self.home))) is None:
            self.stop()
        try:
            yield
        finally:
            os.close(lock)

    def _exchange(self, message: object, start: bool) -> bytes:
        deadline = time.monotonic() + _WAIT_S
        launcher = (lambda: installed_or_own_supervisor(self.home)) if start else _no_launcher
        try:
            connection = hook_client.connect(str(self.home), deadline, launcher)
            return hook_client.exchange(connection, wire.encode(message), deadline)
        except TimeoutError:
            raise HardwonError(self._stuck()) from None

    def _stuck(self) -> str:
        pid = (self.home / "supervisor.lock").read_text().strip()
        return f"The supervisor (pid {pid}) does not answer. End that process; no event is lost."
