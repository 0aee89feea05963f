"""The hook client: `python -I -S CLIENT HOST EVENT [TEXT TO PRINT ON FAILURE [DENIAL]]`.

It runs on every step of an agent, from a copy in the data folder. So it imports only what the
interpreter has built in, and forwards the payload unparsed. Whatever is broken, it exits 0 in time.
The guard's hook is given a denial, to print if it fails in a project that is enforced.
The command line reaches the supervisor through the same functions.
Windows has its own calls to the system, in a file that is copied with this one.
"""

import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

WAIT_S = 1.5  # For the supervisor. What is left of the deadline is for the spool.
DEADLINE_S = 1.9
_GRACE_S = 0.1  # The last of it. A hook that was kept from running gets as much, to spool.
LARGEST_PAYLOAD = 32 * 2**20
LARGEST_SPOOL, MOST_SPOOLED = 128 * 2**20, 10_000
RETRY_START_S = 10  # After a supervisor gave up, so that hooks do not each wait for another.
REPLACED = "Hardwon was upgraded, and its supervisor is being replaced."
GUARDED = "guarded"  # A file, which is there while the guard is on in any project.

_LONGEST_SOCKET_FOLDER = 88  # A socket's whole path may have 103 bytes on macOS.
# nng's handshake for a requester, and the id of its one request.
_HANDSHAKE, _REQUEST_ID = b"\0SP\0\0\x30\0\0", b"\x80\0\0\x01"


class NotRunning(OSError):
    """There is no supervisor, and none is coming."""


if sys.platform == "win32":
    if __name__ == "__main__":  # As a package, the copy finds the file that lies beside it.
        __package__, __path__ = __name__, [sys.argv[0].rpartition("/")[0]]
    from .hook_windows import (
        Connection,
        call_after,
        comparable,
        decoded,
        dial,
        is_disabled,
        posix,
        socket_folder,
        spawn,
        take_lock,
    )
else:
    import _signal
    import _socket
    import posix

    Connection = _socket.socket
    # The last two save a megabyte: no heap for each thread, and no columns in tracebacks.
    _SUPERVISORS_ENVIRONMENT = dict.fromkeys(
        [b"PYTHONUTF8", b"MALLOC_ARENA_MAX", b"PYTHONNODEBUGRANGES"], b"1"
    )

    def socket_folder(home: str) -> str:
        """A short path in a folder that is the user's alone. It depends on no variable."""
        folder = f"{home}/run"
        name = folder.encode(errors="surrogateescape")
        if len(name) > _LONGEST_SOCKET_FOLDER:
            folder = f"/tmp/hardwon-{posix.getuid()}-{int.from_bytes(name) % (2**61 - 1):x}"
        try:
            found = posix.lstat(folder)
        except FileNotFoundError:
            _make_folder(folder)
            found = posix.lstat(folder)
        if found.st_uid != posix.getuid() or found.st_mode & 0o170077 != 0o040000:
            raise PermissionError(f"{folder} is not a folder of yours alone. Remove it.")
        return folder

    def dial(path: str, seconds: float) -> Connection:
        connection = _socket.socket(_socket.AF_UNIX)
        try:
            connection.settimeout(seconds)
            connection.connect(path)
        except OSError:
            connection.close()
            raise
        return connection

    def take_lock(home: str) -> int | None:
        """The descriptor of the lock that a supervisor holds for life, if nobody has it."""
        import fcntl  # Here, because few hooks get this far.

        lock = posix.open(f"{home}/supervisor.lock", posix.O_CREAT | posix.O_RDWR, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            posix.close(lock)
            return None
        return lock

    def spawn(home: str, argv: list[bytes], lock: int) -> None:
        """The supervisor inherits the lock as its input, and not the host's pipes or keys."""
        errors = posix.O_CREAT | posix.O_WRONLY | posix.O_TRUNC
        posix.posix_spawn(
            argv[0],
            argv,
            {name: value for name, value in posix.environ.items() if name in (b"HOME", b"PATH")}
            | _SUPERVISORS_ENVIRONMENT,
            file_actions=[
                (posix.POSIX_SPAWN_DUP2, lock, 0),
                (posix.POSIX_SPAWN_OPEN, 1, "/dev/null", posix.O_WRONLY, 0),
                (posix.POSIX_SPAWN_OPEN, 2, f"{home}/supervisor.err", errors, 0o600),
            ],
            setsid=True,
        )

    def call_after(seconds: float, function: "Callable[..., None]") -> None:
        _signal.signal(_signal.SIGALRM, function)
        _signal.setitimer(_signal.ITIMER_REAL, seconds)

    def is_disabled() -> bool:
        return posix.environ.get(b"HARDWON_DISABLED", b"0") not in (b"", b"0")


def _make_folder(path: str) -> None:
    try:  # noqa: SIM105 (contextlib is not built in)
        posix.mkdir(path, 0o700)
    except FileExistsError:
        pass


def connect(home: str, deadline: float, launcher: "Callable[[], list[bytes]]") -> Connection:
    """Connect to the supervisor. If there is none, start `launcher()`, once."""
    path, started = f"{socket_folder(home)}/gateway", False
    while True:
        try:
            return dial(path, _left(deadline))
        except (FileNotFoundError, ConnectionRefusedError, BlockingIOError):
            pass
        if (lock := take_lock(home)) is not None:
            try:
                if started:
                    raise NotRunning
                spawn(home, launcher(), lock)
                started = True
            finally:
                posix.close(lock)
        time.sleep(0.004)


def exchange(connection: Connection, request: bytes, deadline: float) -> bytes:
    """Send one request in nng's framing, and return the reply."""
    try:
        length = (len(_REQUEST_ID) + len(request)).to_bytes(8)
        connection.sendall(b"".join([_HANDSHAKE, b"\x01", length, _REQUEST_ID, request]))
        received = bytearray()  # The same four pieces come back before the reply.
        while len(received) < 17 + int.from_bytes(received[9:17]):
            connection.settimeout(_left(deadline))
            if not (piece := connection.recv(65536)):
                raise ConnectionResetError
            received += piece
        return bytes(received[21:])
    finally:
        connection.close()


def _left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _installed_launcher(home: str) -> list[bytes]:
    try:
        errors = posix.stat(f"{home}/supervisor.err")
        if errors.st_size and 0 <= time.time() - errors.st_mtime < RETRY_START_S:
            raise NotRunning
    except FileNotFoundError:
        pass
    with open(f"{home}/launcher", "rb") as launcher:
        return launcher.read().split(b"\0")


def stamp(id_: str, at: float, deadline: float, host: str, event: str, payload: bytes) -> bytes:
    """The `Hook` message, in MessagePack."""

    def pack(value: str | int | bytes) -> bytes:
        if isinstance(value, int):
            return b"\xcf" + value.to_bytes(8)
        marker, data = (b"\xdb", value.encode()) if isinstance(value, str) else (b"\xc6", value)
        return marker + len(data).to_bytes(4) + data

    fields = [
        *("type", "hook", "id", id_, "at_ms", int(at * 1000), "deadline_ms", int(deadline * 1000)),
        *("host", host, "event", event, "payload", payload),
    ]
    return bytes([0x80 + len(fields) // 2]) + b"".join(map(pack, fields))


def _spool(home: str, id_: str, message: bytes) -> None:
    _make_folder(folder := f"{home}/spool")
    size, names = len(message), posix.listdir(folder)
    for name in names:
        try:
            size += posix.stat(f"{folder}/{name}").st_size
        except (FileNotFoundError, PermissionError):  # It was drained just now, or is being.
            continue
    if size > LARGEST_SPOOL or len(names) >= MOST_SPOOLED:
        return _count_loss(home, "spool_full")
    try:
        with open(f"{folder}/{id_}.new", "wb") as file:
            file.write(message)
    except OSError:  # A counter could not grow either, but an empty file takes no room.
        open(f"{folder}/{id_}.new", "wb").close()
        return posix.rename(f"{folder}/{id_}.new", f"{folder}/{id_}.lost")
    return posix.rename(f"{folder}/{id_}.new", f"{folder}/{id_}.0")


def _count_loss(home: str, cause: str) -> None:
    _make_folder(f"{home}/spool")
    with open(f"{home}/spool/lost-{cause}", "ab") as counter:
        counter.write(b".")


def _is_enforced(home: str, payload: bytes) -> bool:
    """The guard lists the folders and conversations that it enforces. In doubt, this is one."""
    try:
        with open(f"{home}/{GUARDED}", "rb") as file:
            marks = [mark for mark in file.read().split(b"\0") if mark]
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    folders = [*payload.partition(b'"cwd"')[2][:8192].split(b'"')[1:2]]
    try:
        folders.append(posix.getcwdb())
        folders += [_repository_of(folder) for folder in folders]
    except (OSError, ValueError):
        pass
    if sys.platform == "win32":
        folders = [*map(comparable, folders)]
        marks = [comparable(mark) if b"/" in mark else mark for mark in marks]
    return any(
        any((folder + b"/").startswith(mark + b"/") for folder in folders)
        if mark.startswith(b"/") or mark[1:3] == b":/"
        else b'"' + mark + b'"' in payload
        for mark in marks
    )


def _repository_of(folder: bytes) -> bytes:
    """Where the `.git` file of a linked worktree leads."""
    while folder:
        try:
            with open(folder + b"/.git", "rb") as link:
                return link.read(8192).removeprefix(b"gitdir:").strip()
        except OSError:
            if sys.platform == "win32":
                folder = folder.replace(b"\\", b"/")
            folder = folder.rpartition(b"/")[0]
    return b""


def _read_payload() -> bytes:
    payload = sys.stdin.buffer.read(LARGEST_PAYLOAD + 1)
    while len(payload) > LARGEST_PAYLOAD and sys.stdin.buffer.read(2**20):
        pass  # A host may take a broken pipe for a failed hook.
    return payload


def _ask(home: str, message: bytes, deadline: float) -> bytes:
    """A supervisor that was upgraded says so and leaves. Then the new one is started and asked."""
    reply = b""
    while True:
        try:
            connection = connect(home, deadline, lambda: _installed_launcher(home))
            reply = exchange(connection, message, deadline)
        except ConnectionError:
            if not reply:
                raise
        if reply != b"?" + REPLACED.encode():
            return reply
        time.sleep(0.05)


def _forward(home: str, host: str, event: str, payload: bytes, began: float) -> bytes | None:
    """What the supervisor wants printed, or None if it was not reached."""
    deadline = began + WAIT_S
    now = time.time() - (time.monotonic() - began)
    if len(payload) > LARGEST_PAYLOAD:
        return _count_loss(home, "too_large")
    id_ = f"{time.time_ns()}-{posix.urandom(6).hex()}"
    message = stamp(id_, now, now + WAIT_S, host, event, payload)
    try:
        reply = _ask(home, message, deadline)
        if reply[:1] == b"+":
            return reply[1:]
    except OSError:
        pass
    return _spool(home, id_, message)


def main(home: str, arguments: list[str]) -> None:
    began = time.monotonic()
    is_on = not is_disabled()
    if sys.platform == "win32":
        arguments = [*map(decoded, arguments)]
    payload, output = b"", None

    def leave(*_: object) -> None:
        try:
            denies = output is None and is_on and arguments[3:] and _is_enforced(home, payload)
            on_failure = arguments[3:4] if denies else arguments[2:3]
            posix.write(1, "".join(on_failure).encode() if output is None else output)
        finally:
            # This skips the interpreter's clean-up, which takes a tenth as long as its start.
            posix._exit(0)  # pyright: ignore[reportPrivateUsage]

    try:
        call_after(DEADLINE_S - _GRACE_S, lambda *_: call_after(_GRACE_S, leave))
        posix.umask(0o077)
        payload = _read_payload()
        if is_on:
            output = _forward(home, arguments[0], arguments[1], payload, began)
    finally:
        leave()


if __name__ == "__main__":
    main(sys.argv[0].rpartition("/")[0], sys.argv[1:])
