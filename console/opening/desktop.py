"""The environment in which the user's browser starts.

It is never the caller's: with `BROWSER`, `PATH` or `DISPLAY` an agent would choose who gets the
console. It is the one in which a person last ran `install` or `web`.
"""

import os
import sys
from pathlib import Path

from msgspec import DecodeError, json

from ...actors.files import replace_file
from ..client import run_by_agent
from ..system import NEEDED_VARIABLES, needed_environment

_FILE = "desktop.json"
_NOTED = (
    *NEEDED_VARIABLES,
    *("BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "LANG"),
    *("XDG_CURRENT_DESKTOP", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_CONFIG_DIRS"),
    *("XDG_DATA_HOME", "XDG_DATA_DIRS", "KDE_SESSION_VERSION", "WSL_DISTRO_NAME"),
    # The console looks at the hosts' settings.
    *("CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "DSH_HOME", "OPENCODE_CONFIG_DIR"),
)


def note(home: Path) -> None:
    """A login over ssh says nothing about the desktop."""
    if not (run_by_agent() or os.environ.get("SSH_CONNECTION")):
        # One that is no valid text is left out, since it could not be stored.
        noted = {n: os.environ[n] for n in _NOTED if os.environ.get(n, "\0").isprintable()}
        replace_file(home / _FILE, json.encode(noted))


def environment(home: Path) -> dict[str, str]:
    try:
        return json.decode((home / _FILE).read_bytes(), type=dict[str, str])
    except (FileNotFoundError, DecodeError):
        return _usual()


def _usual() -> dict[str, str]:
    if sys.platform == "win32":  # There the registry names the browser.
        return needed_environment()
    import pwd

    usual = {"HOME": pwd.getpwuid(os.getuid()).pw_dir, "PATH": f"/usr/local/bin:{os.defpath}"}
    if (runtime := Path(f"/run/user/{os.getuid()}")).is_dir():
        usual["XDG_RUNTIME_DIR"] = str(runtime)
    if (runtime / "wayland-0").exists():
        usual["WAYLAND_DISPLAY"] = "wayland-0"
    if Path("/tmp/.X11-unix/X0").exists():
        usual["DISPLAY"] = ":0"
    return usual
