"""The data folder, and how its supervisor is started and heard."""

import os
import sys
from pathlib import Path, PurePath

from ..bridges.hook_client import socket_folder
from ..protocol import paths
from .system import program_file


def data_folder() -> Path:
    """The folder, made if need be, and the user's alone."""
    if named := os.environ.get("HARDWON_HOME"):
        home = Path(named).expanduser()
    else:
        import platformdirs

        home = platformdirs.user_data_path("hardwon", appauthor=False)
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if home.stat().st_mode & 0o077:
        home.chmod(0o700)
    return home.resolve()


def database_file(home: Path) -> Path:
    return home / "hardwon.db"


def feed_address(home: Path) -> str:
    return f"ipc://{socket_folder(str(home))}/feed"


def holds_many_projects(folder: str) -> bool:
    """The user's home folder, or one above it."""
    path = PurePath(folder)
    return path.parent == path or PurePath(paths.real(str(Path.home()))).is_relative_to(path)


def own_command() -> list[str]:
    """By the link that it was called through, which outlasts an upgrade better than its target."""
    if Path(sys.argv[0]).stem == "hardwon":
        return [program_file(os.path.abspath(sys.argv[0]))]
    return [sys.executable, "-I", "-m", "hardwon.console.main"]


def command_for(role: str, home: Path) -> list[bytes]:
    """The roles are in `main.py`."""
    return [os.fsencode(word) for word in (*own_command(), role, home)]


def installed_or_own_supervisor(home: Path) -> list[bytes]:
    """The one that hooks start comes first, so that another copy of Hardwon does not serve them."""
    installed = installed_supervisor(home)
    return installed if os.access(installed[0], os.X_OK) else command_for("supervise", home)


def installed_supervisor(home: Path) -> list[bytes]:
    """The command with which hooks start it. One empty word if there is none."""
    launcher = home / "launcher"
    return launcher.read_bytes().split(b"\0") if launcher.exists() else [b""]


def last_error(home: Path) -> str:
    """What a supervisor said as it gave up. Empty if it was killed."""
    said = (home / "supervisor.err").read_text("utf-8", "replace")
    return said.strip().rpartition("\n")[2]
