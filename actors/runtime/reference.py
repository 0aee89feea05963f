"""The way to another actor's inbox."""

from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

import pynng
import trio
from msgspec import Raw

from ...protocol import wire
from ...protocol.errors import HardwonError, Unavailable
from ...protocol.messages import ActorName

T = TypeVar("T")

_TELL_LIMIT_S = 30


@dataclass
class Reference:
    name: ActorName
    _socket: pynng.Req0
    _post: trio.MemorySendChannel[object]
    _posted: trio.MemoryReceiveChannel[object]

    @property
    def is_connected(self) -> bool:
        return bool(self._socket.pipes)

    async def ask(self, message: object, expected: type[T], limit_s: float) -> T:
        """Raises Unavailable unless the actor answers in time."""
        with trio.move_on_after(limit_s), suppress(pynng.ConnectionReset):
            # A send that is cancelled leaks its message, so begin none that cannot go out.
            while not self.is_connected:  # noqa: ASYNC110 (nng has no event to wait for)
                await trio.sleep(0.01)
            with self._socket.new_context() as context:
                await context.asend(wire.encode(message))
                return wire.decode_reply(await context.arecv(), expected)
        raise Unavailable(f"The {self.name} does not answer. See hardwon.log for the cause.")

    def tell(self, message: object) -> None:
        """Send without waiting. Only for what may be dropped: it is, if the actor lags."""
        with suppress(trio.WouldBlock):
            self._post.send_nowait(message)

    async def deliver(self) -> None:
        """Carry what was told, in order."""
        async for message in self._posted:
            with suppress(HardwonError):
                await self.ask(message, Raw, _TELL_LIMIT_S)


@contextmanager
def open_reference(
    name: ActorName, address: str, queue: int, dial: Callable[[pynng.Socket, str], None]
) -> Generator[Reference]:
    # By default nng sends a request again after a reconnect, and so a crash would repeat itself.
    with pynng.Req0(resend_time=-1, reconnect_time_min=20, reconnect_time_max=200) as socket:
        dial(socket, address)
        yield Reference(name, socket, *trio.open_memory_channel[object](queue))
