"""Keep nng's sockets between processes to the user.

A socket file is private by its folder. A named pipe on Windows has no folder to protect it.
"""

import sys

import pynng

from ..protocol.errors import HardwonError


def _dial(socket: pynng.Socket, address: str) -> None:
    """Another process may not be listening yet. This one is."""
    socket.dial(address, block=address.startswith("inproc:"))


if sys.platform == "win32":
    import atexit

    from pynng.exceptions import check_err

    from ..bridges import hook_windows

    _IPC = "ipc://"

    # nng's clean-up at exit can wait for ever on a closed pipe, and a supervisor holds its lock.
    atexit.unregister(sys.modules["pynng.nng"]._pynng_atexit)

    def listen(socket: pynng.Socket, address: str) -> None:
        if not address.startswith(_IPC):
            return socket.listen(address)
        # pynng starts a listener as it makes it, which is too late for this option.
        nng, listener = pynng.lib, pynng.ffi.new("nng_listener *")
        descriptor = pynng.ffi.cast("void *", hook_windows.private_descriptor())
        check_err(nng.nng_listener_create(listener, socket.socket, address.encode()))
        check_err(nng.nng_listener_set_ptr(listener[0], b"ipc:security-descriptor", descriptor))
        return check_err(nng.nng_listener_start(listener[0], 0))

    def dial(socket: pynng.Socket, address: str) -> None:
        def drop_a_stranger(pipe: pynng.Pipe) -> None:
            """nng hides its handle, but all instances of a pipe have one owner."""
            try:
                hook_windows.dial(address.removeprefix(_IPC), 0).close()
            except OSError:
                pipe.close()

        if address.startswith(_IPC):
            socket.add_pre_pipe_connect_cb(drop_a_stranger)
        _dial(socket, address)

else:

    def listen(socket: pynng.Socket, address: str) -> None:
        try:
            socket.listen(address)
        except pynng.NNGException as error:
            raise HardwonError(f"{address} cannot be opened: {error}") from None

    dial = _dial
