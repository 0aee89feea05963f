"""What a command or the supervisor does in one way on Linux and macOS, and in another on Windows.

The lock, the connection and the supervisor's start are the hook client's, which all clients share.
"""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

if sys.platform == "win32":
    import _winapi
    import ctypes
    import msvcrt
    import time

    from ..bridges import hook_windows

    NEEDED_VARIABLES = hook_windows.PASSED_ON
    CLIENT_PARTS = (Path(hook_windows.__file__),)
    _BELOW_NORMAL = 0x4000
    _LOOK_AT_INPUT_S = 0.2
    _LAUNCHER_LINGERS_S = 5

    def program_file(called_as: str) -> str:
        """A script's launcher takes the extension off its own name."""
        return str(Path(called_as).with_suffix(".exe"))

    def interpreter() -> str:
        """That of a virtual environment is a program that starts the real one."""
        return os.path.realpath(getattr(sys, "_base_executable", sys.executable))

    def is_running(pid: int) -> bool:
        try:
            process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        except OSError as error:
            return isinstance(error, PermissionError)
        try:
            return _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_TIMEOUT
        finally:
            _winapi.CloseHandle(process)

    def holds_lock(file: Path) -> bool:
        """Windows lets nobody remove the file meanwhile."""
        return file.exists()

    def write_to_lock(file: Path, text: str) -> None:
        """Through the supervisor's input, since the file cannot be opened for writing again."""
        os.ftruncate(sys.stdin.fileno(), 0)
        os.write(sys.stdin.fileno(), text.encode())

    def clear_away(home: Path) -> None:
        """The supervisor's launcher keeps the folder open for a moment after the lock is free."""
        deadline = time.monotonic() + _LAUNCHER_LINGERS_S
        while home.exists() and time.monotonic() < deadline:
            shutil.rmtree(home, ignore_errors=True)
            time.sleep(0.01)

    def lower_priority() -> None:
        process = ctypes.c_void_p(_winapi.GetCurrentProcess())
        ctypes.WinDLL("kernel32").SetPriorityClass(process, _BELOW_NORMAL)

    async def wait_for_end_of_input() -> None:
        """It polls, because a thread that reads the pipe would hold up the loading of any DLL."""
        import trio

        with suppress(BrokenPipeError):
            while True:
                _winapi.PeekNamedPipe(msvcrt.get_osfhandle(sys.stdin.fileno()), 0)
                await trio.sleep(_LOOK_AT_INPUT_S)

    def read_key() -> str:
        if (key := msvcrt.getwch()) == "\x03":
            raise KeyboardInterrupt
        if key in ("\0", "\xe0"):  # The second half of a key such as Insert reads as a letter.
            msvcrt.getwch()
        return key

else:
    import termios
    import tty

    from ..bridges.hook_client import socket_folder

    NEEDED_VARIABLES = ("HOME", "PATH")
    CLIENT_PARTS: tuple[Path, ...] = ()

    def program_file(called_as: str) -> str:
        return called_as

    def interpreter() -> str:
        """A link or a shim in front of it can cost several times its start."""
        return os.path.realpath(sys.executable)

    def is_running(pid: int) -> bool:
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return False
        return True

    def holds_lock(file: Path) -> bool:
        """Is the supervisor's input still that file?"""
        with suppress(OSError):
            return os.path.samestat(os.fstat(sys.stdin.fileno()), os.stat(file))
        return False

    def write_to_lock(file: Path, text: str) -> None:
        file.write_text(text)

    def clear_away(home: Path) -> None:
        """A data folder whose supervisor has stopped, and its sockets' folder."""
        shutil.rmtree(socket_folder(str(home)))
        shutil.rmtree(home)

    def lower_priority() -> None:
        os.nice(5)

    async def wait_for_end_of_input() -> None:
        import trio  # Here, because most commands do without it.

        await trio.lowlevel.wait_readable(sys.stdin.fileno())

    def read_key() -> str:
        before = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin, termios.TCSANOW)
            return sys.stdin.read(1)
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)


def needed_environment(*more: str) -> dict[str, str]:
    """What any process needs of this one's variables, and those named."""
    return {name: os.environ[name] for name in (*NEEDED_VARIABLES, *more) if name in os.environ}
