"""How a command reaches the keeper: the process that serves the consoles that hosts have opened.

It is started, found and stopped as a supervisor is, by a lock and a socket in a folder of its own.
"""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from ...bridges import hook_client
from ...protocol import wire
from ...protocol.errors import HardwonError, Unavailable
from ..client import Client
from ..home import installed_or_own_supervisor, last_error

BY_HAND = "Run `hardwon web` in a terminal of your own."

_WAIT_S = 40
_OVER_SSH = (
    "There is no browser over ssh. Run `hardwon web --no-open` in a terminal of your own, "
    "and forward its port with `ssh -L PORT:127.0.0.1:PORT`."
)


class Browse(Struct, tag="browse", frozen=True):
    folder: str
    x_authority: str  # It changes with each login, and cannot lead a browser elsewhere.


class Frame(Struct, tag="frame", frozen=True):
    folder: str


def keepers_folder(home: Path) -> Path:
    return home / "consoles"


@dataclass
class Consoles:
    home: Path

    def in_browser(self, folder: str) -> str:
        if os.environ.get("SSH_CONNECTION"):
            raise HardwonError(_OVER_SSH)
        return self._ask(Browse(folder, os.environ.get("XAUTHORITY", "")))

    def read_only_address(self, folder: str) -> str:
        return self._ask(Frame(folder))

    def stop(self) -> None:
        if (folder := keepers_folder(self.home)).exists():
            Client(folder, "/").stop()

    def _launcher(self) -> list[bytes]:
        *program, _, home = installed_or_own_supervisor(self.home)
        return [*program, b"keep-consoles", home]

    def _ask(self, request: Browse | Frame) -> str:
        folder, deadline = keepers_folder(self.home), time.monotonic() + _WAIT_S
        folder.mkdir(mode=0o700, exist_ok=True)
        while True:
            try:
                connection = hook_client.connect(str(folder), deadline, self._launcher)
                reply = hook_client.exchange(connection, wire.encode(request), deadline)
                return wire.decode_reply(reply, str)
            except (Unavailable, ConnectionError):  # It is leaving, and the next will answer.
                time.sleep(0.05)
            except hook_client.NotRunning:
                cause = last_error(folder) or "it was killed"
                raise HardwonError(f"The console cannot start: {cause}") from None
            except TimeoutError:
                raise HardwonError(f"The console does not answer. {BY_HAND}") from None
