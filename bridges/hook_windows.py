"""The hook client's calls to the system, on Windows. No other system loads this file.

It is copied into the data folder with the client, so it imports only the standard library.
"""

import _thread
import _winapi
import ctypes
import msvcrt
import os
import sys
import time

assert sys.platform == "win32"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

posix = os  # What the client takes from that module is in this one too.
# What a process needs in order to start, and to find the user's folders.
PASSED_ON = ("PATH", "SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP")

_READ_AND_WRITE = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
_SHARE_READ, _OPEN_ALWAYS = 1, 4
_SHARING_VIOLATION = 32
_ANONYMOUSLY = 0x100000  # SECURITY_SQOS_PRESENT alone: the pipe's server cannot act as its client.
_OWN_TOKEN, _TOKEN_USER = -4, 1
_KERNEL_OBJECT, _OWNER = 6, 1

_security = ctypes.WinDLL("advapi32", use_last_error=True)
_kernel = ctypes.WinDLL("kernel32")


def _check(succeeded: int) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())


def _as_text(sid: ctypes.c_void_p) -> str:
    text = ctypes.c_wchar_p()
    _check(_security.ConvertSidToStringSidW(sid, ctypes.byref(text)))
    try:
        return text.value or ""
    finally:
        _kernel.LocalFree(text)


def _user() -> str:
    found, size = ctypes.create_string_buffer(256), ctypes.c_ulong()
    token = ctypes.c_void_p(_OWN_TOKEN)
    _check(_security.GetTokenInformation(token, _TOKEN_USER, found, len(found), ctypes.byref(size)))
    return _as_text(ctypes.c_void_p.from_buffer(found))


def _owner(handle: int) -> str:
    sid, descriptor = ctypes.c_void_p(), ctypes.c_void_p()
    wanted = (ctypes.byref(sid), None, None, None, ctypes.byref(descriptor))
    if error := _security.GetSecurityInfo(ctypes.c_void_p(handle), _KERNEL_OBJECT, _OWNER, *wanted):
        raise ctypes.WinError(error)
    try:
        return _as_text(sid) if sid else ""
    finally:
        _kernel.LocalFree(descriptor)


def private_descriptor() -> int:
    """The address of a security descriptor: the user owns the object, and nobody else may open it.

    It is never freed, because a listener uses it for each new instance of its pipe.
    """
    user, descriptor = _user(), ctypes.c_void_p()
    convert = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    _check(convert(f"O:{user}D:P(A;;GA;;;{user})", 1, ctypes.byref(descriptor), None))
    return descriptor.value or 0


def socket_folder(home: str) -> str:
    """What the names of a data folder's pipes begin with. It is no folder on disk."""
    name = os.fsencode(os.path.normcase(os.path.realpath(home)))
    return f"hardwon-{_user()}-{int.from_bytes(name) % (2**61 - 1):x}"


class Connection:
    """A named pipe, with the methods of a socket that the client uses."""

    def __init__(self, handle: int, seconds: float) -> None:
        self._handle, self._seconds = handle, seconds

    def settimeout(self, seconds: float) -> None:
        self._seconds = seconds

    def sendall(self, data: bytes) -> None:
        self._finish(lambda: _winapi.WriteFile(self._handle, data, overlapped=True)[0])

    def recv(self, size: int) -> bytes:
        return self._finish(lambda: _winapi.ReadFile(self._handle, size, overlapped=True)[0])

    def close(self) -> None:
        _winapi.CloseHandle(self._handle)

    def _finish(self, begin: "Callable[[], _winapi.Overlapped]") -> bytes:
        try:
            operation = begin()
            is_late = _winapi.WaitForSingleObject(operation.event, int(self._seconds * 1000))
            if is_late:
                operation.cancel()
            operation.GetOverlappedResult(True)
        except OSError as error:  # Windows has several codes for a server that has gone.
            raise ConnectionResetError from error
        if is_late:
            raise TimeoutError
        return operation.getbuffer() or b""


def dial(path: str, seconds: float) -> Connection:
    """Anybody can make a pipe of any name, so its owner is checked before a byte is sent."""
    name, flags = rf"\\.\pipe\{path}", _winapi.FILE_FLAG_OVERLAPPED | _ANONYMOUSLY
    try:
        handle = _winapi.CreateFile(name, _READ_AND_WRITE, 0, 0, _winapi.OPEN_EXISTING, flags, 0)
    except OSError as error:
        if error.winerror == _winapi.ERROR_PIPE_BUSY:
            raise BlockingIOError from error
        raise
    try:
        if _owner(handle) != _user():
            raise PermissionError(f"The pipe {name} is not yours. End the program that made it.")
    except OSError:
        _winapi.CloseHandle(handle)
        raise
    return Connection(handle, seconds)


def take_lock(home: str) -> int | None:
    """The lock is the right to write to the file. Unlike a locked range, a child inherits it."""
    file = f"{home}/supervisor.lock"
    try:
        handle = _winapi.CreateFile(file, _READ_AND_WRITE, _SHARE_READ, 0, _OPEN_ALWAYS, 0, 0)
    except OSError as error:
        if error.winerror == _SHARING_VIOLATION:
            return None
        raise
    return msvcrt.open_osfhandle(handle, os.O_RDWR | os.O_NOINHERIT)


def spawn(home: str, argv: list[bytes], lock: int) -> None:
    import subprocess  # Here, because few hooks get this far.

    def start(flags: int) -> None:
        with open(f"{home}/supervisor.err", "wb") as errors:
            subprocess.Popen(
                argv,
                stdin=lock,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                cwd=home,  # A folder cannot be removed while a process stands in it.
                env={name: os.environ[name] for name in PASSED_ON if name in os.environ}
                | {"PYTHONUTF8": "1"},
                # With no console at all, the Python behind a launcher would open a window.
                creationflags=flags | subprocess.CREATE_NO_WINDOW,
            )

    try:
        start(subprocess.CREATE_BREAKAWAY_FROM_JOB)  # A host may end its hook's whole job.
    except PermissionError:  # That job lets nothing leave.
        start(0)


def call_after(seconds: float, function: "Callable[[], None]") -> None:
    def wait() -> None:
        time.sleep(seconds)
        function()

    _thread.start_new_thread(wait, ())


def is_disabled() -> bool:
    return os.environ.get("HARDWON_DISABLED", "0") not in ("", "0")


def comparable(folder: bytes) -> bytes:
    """Alike for each spelling of a folder, also with the doubled backslashes of JSON."""
    return os.path.normcase(os.path.normpath(folder)).replace(b"\\", b"/")


def decoded(argument: str) -> str:
    """The reverse of `powershell.encoded`."""
    return bytes.fromhex(argument[4:]).decode() if argument.startswith("hex:") else argument
