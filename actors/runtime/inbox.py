"""An actor's inbox: typed requests on an nng socket that outlives the actor's restarts."""

from collections.abc import Awaitable, Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn, TypeVar

import pynng
import trio
from msgspec import DecodeError, msgpack

from ...protocol import wire
from ...protocol.errors import HardwonError, Unavailable
from ...protocol.messages import ActorName
from .crashes import describe

M = TypeVar("M")

Reply = Callable[[object], Awaitable[None]]

_MOST_AT_ONCE = 64
_LARGEST_REQUEST = 33 * 2**20  # The hook client's limit, and room for its stamp.
_SEND_LIMIT_S = 1
_CLOSE_LIMIT_S = 0.5


@dataclass
class _Request:
    context: pynng.Context
    answered: bool = False

    async def reply(self, value: object) -> None:
        await self.send(wire.done(value))

    async def send(self, reply: bytes) -> None:
        if not self.answered:
            self.answered = True
            # A caller is told even when its actor is going down, so that it need not time out.
            with trio.move_on_after(_SEND_LIMIT_S, shield=True):
                await self.context.asend(reply)


@dataclass
class Inbox:
    name: ActorName
    hang_limit_s: float
    _socket: pynng.Rep0
    _first: tuple[pynng.Context, bytes] | None = None

    async def wait_for_a_request(self) -> None:
        """For an actor that most users never need. The request is kept for `serve`."""
        self._first = await self._receive()

    async def _receive(self) -> tuple[pynng.Context, bytes]:
        if first := self._first:
            self._first = None
            return first
        context = self._socket.new_context()
        try:
            return context, await context.arecv()
        except BaseException:
            context.close()
            raise

    async def serve(
        self, decoder: msgpack.Decoder[M], handle: Callable[[M, Reply], Awaitable[None]]
    ) -> NoReturn:
        """Handle each request in a task of its own.

        A HardwonError is the caller's answer. Any other error, or a hang, ends the actor.
        """
        await self._accept(partial(self._answer, decoder, handle))

    async def refuse(self, cause: str) -> NoReturn:
        """Stand in for an actor that is down, so that nobody waits for it."""
        await self._accept(lambda request, _: request.send(self._unavailable(cause)))

    async def let_callers_leave(self) -> None:
        """Closing the socket drops the replies that are still on their way."""
        with trio.move_on_after(_CLOSE_LIMIT_S):
            while self._socket.pipes:  # noqa: ASYNC110 (nng has no event to wait for)
                await trio.sleep(0.002)

    async def _accept(self, answer: Callable[[_Request, bytes], Awaitable[Any]]) -> NoReturn:
        """Workers take one request after another. The last one that is free starts one more."""
        workers = free = 1

        async def work() -> NoReturn:
            nonlocal workers, free
            while True:
                context, data = await self._receive()
                free -= 1
                if not free and workers < _MOST_AT_ONCE:
                    workers, free = workers + 1, 1
                    nursery.start_soon(work)
                with context:
                    await answer(_Request(context), data)
                free += 1
                await trio.lowlevel.checkpoint_if_cancelled()  # A ready socket never looks.

        async with trio.open_nursery() as nursery:
            nursery.start_soon(work)
        raise AssertionError("unreachable")

    async def _answer(
        self,
        decoder: msgpack.Decoder[M],
        handle: Callable[[M, Reply], Awaitable[None]],
        request: _Request,
        data: bytes,
    ) -> None:
        try:
            with trio.fail_after(self.hang_limit_s):
                await handle(_decode(decoder, data), request.reply)
        except HardwonError as error:
            await request.send(wire.failed(error))
        except Exception as error:
            cause = f"The {self.name} failed ({describe(error)}). See hardwon.log, then try again."
            await request.send(wire.failed(HardwonError(cause)))
            raise
        finally:
            if not request.answered:
                await request.send(self._unavailable("it was stopped"))

    def _unavailable(self, cause: str) -> bytes:
        return wire.failed(Unavailable(f"The {self.name} is down: {cause}. See hardwon.log."))


def _decode(decoder: msgpack.Decoder[M], data: bytes) -> M:
    try:
        return decoder.decode(data)
    except (DecodeError, UnicodeError) as error:
        remedy = "If you have two versions of Hardwon, run `hardwon install` with the newer."
        raise HardwonError(f"The request was not understood ({error}). {remedy}") from None


@contextmanager
def open_inbox(
    name: ActorName, address: str, hang_limit_s: float, listen: Callable[[pynng.Socket, str], None]
) -> Generator[Inbox]:
    with pynng.Rep0(recv_max_size=_LARGEST_REQUEST) as socket:
        listen(socket, address)
        yield Inbox(name, hang_limit_s, socket)
