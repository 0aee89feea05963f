"""`hardwon keep-consoles HOME`: one process for the consoles that hosts have opened.

The token that changes things goes from here to the user's browser, and is in no reply.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path

import trio
from msgspec import msgpack

from ...actors.runtime.inbox import Reply, open_inbox
from ...bridges.hook_client import REPLACED, socket_folder
from ...protocol.errors import HardwonError, Unavailable
from ...protocol.messages import Stop
from ...protocol.settings import load_settings
from .. import system, upgrades
from ..client import Client
from ..sockets import listen
from ..web.access import ANYONE, WebAccess
from ..web.server import serve_until
from . import desktop
from .browsing import send_browser
from .consoles import Browse, Frame, keepers_folder

_LOOK_AROUND_S = 1
_HANG_LIMIT_S = 300  # Several callers may wait in line for a browser that does not come.


@dataclass
class _Keeper:
    home: Path
    nursery: trio.Nursery
    stamp: list[object]
    leaving: trio.Event = field(default_factory=trio.Event)
    _last_visit: float = field(default_factory=trio.current_time)
    _served: dict[tuple[str, bool], WebAccess] = field(
        default_factory=dict[tuple[str, bool], WebAccess]
    )
    _arrivals: dict[str, trio.Event] = field(default_factory=dict[str, trio.Event])  # By folder.
    _one_at_a_time: trio.Lock = field(default_factory=trio.Lock)

    async def handle(self, request: Browse | Frame | Stop, reply: Reply) -> None:
        if isinstance(request, Stop):
            await reply(os.getpid())
            return self.leaving.set()
        if self._is_replaced():
            raise Unavailable(REPLACED)
        async with self._one_at_a_time:
            access = await self._serve(request.folder, is_framed=isinstance(request, Frame))
            self._last_visit = trio.current_time()
            if isinstance(request, Frame):
                return await reply(access.url)
            environment = desktop.environment(self.home)
            if request.x_authority:
                environment["XAUTHORITY"] = request.x_authority
            self._arrivals[request.folder] = has_come = trio.Event()
            await send_browser(self.home, access, environment, has_come)
        return await reply(f"Hardwon's console for {request.folder} is open in your browser.")

    async def watch(self, idle_exit_s: float) -> None:
        """An open page makes a request each minute."""
        while not self.leaving.is_set():
            is_idle = trio.current_time() > self._last_visit + idle_exit_s
            if self._is_replaced() or (is_idle and not self._one_at_a_time.locked()):
                return
            with trio.move_on_after(_LOOK_AROUND_S):
                await self.leaving.wait()

    def _is_replaced(self) -> bool:
        is_ours = system.holds_lock(keepers_folder(self.home) / "supervisor.lock")
        return not is_ours or upgrades.program_stamp(self.home) != self.stamp

    async def _serve(self, folder: str, is_framed: bool) -> WebAccess:
        def on_visit(path: str) -> None:
            self._last_visit = trio.current_time()
            if path == "/" and not is_framed and folder in self._arrivals:
                self._arrivals.pop(folder).set()

        async def serving(task_status: trio.TaskStatus[WebAccess]) -> None:
            client = Client(self.home, folder, by="agent" if is_framed else "person")
            access = WebAccess(read_only=True, framed_by=ANYONE) if is_framed else WebAccess()
            await serve_until(client, access, task_status.started, trio.sleep_forever, on_visit)

        if (folder, is_framed) not in self._served:
            self._served[folder, is_framed] = await self.nursery.start(serving)
        return self._served[folder, is_framed]


async def _keep(home: Path, idle_exit_s: float) -> None:
    address = f"ipc://{socket_folder(str(keepers_folder(home)))}/gateway"
    with open_inbox("gateway", address, _HANG_LIMIT_S, listen) as inbox:
        async with trio.open_nursery() as nursery:
            keeper = _Keeper(home, nursery, upgrades.program_stamp(home))
            nursery.start_soon(inbox.serve, msgpack.Decoder(Browse | Frame | Stop), keeper.handle)
            await keeper.watch(idle_exit_s)
            nursery.cancel_scope.cancel()
        await inbox.let_callers_leave()
        if not system.holds_lock(keepers_folder(home) / "supervisor.lock"):
            os._exit(0)  # pyright: ignore[reportPrivateUsage] # Closing unlinks a successor's socket.


def main(folder: str) -> str | None:
    home = Path(folder)
    os.umask(0o077)
    os.chdir(home)
    os.closerange(3, 4096)  # Whatever a host left open in its command.
    os.environ.update(desktop.environment(home))
    system.write_to_lock(keepers_folder(home) / "supervisor.lock", f"{os.getpid()}\n")
    try:
        trio.run(_keep, home, load_settings(home).idle_exit_s)
    except HardwonError as error:
        return str(error)
    return None
