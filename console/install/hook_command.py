"""Copy the hook client into the data folder, and say what a host is to run."""

import os
import py_compile
import subprocess
import sys
from importlib.util import cache_from_source
from pathlib import Path

from ...actors.files import replace_file
from ...bridges import hook_client
from ...bridges.settings.hook_groups import CLIENT_NAME
from ...protocol.bridge import Setup
from .. import system
from ..home import command_for, installed_supervisor, own_command


def _client_file(home: Path) -> Path:
    return home / f"{CLIENT_NAME}.{sys.implementation.cache_tag}.pyc"


def setup_for(home: Path, host: str) -> Setup:
    fast = [system.interpreter(), "-I", "-S", _client_file(home).as_posix(), host]
    return Setup(
        home=home,
        clients=(fast, [*own_command(), "hook", str(home), host]),
        server=[*own_command(), "mcp", "--home", str(home), "--host", host],
        guard=(home / hook_client.GUARDED).exists(),
        program=tuple(own_command()),
    )


def is_client_in_place(home: Path) -> bool:
    program = installed_supervisor(home)[0]
    return any(home.glob(f"{CLIENT_NAME}.*.pyc")) and os.path.exists(program)


def copy_client(home: Path) -> None:
    for part in system.CLIENT_PARTS:
        replace_file(home / part.name, part.read_bytes())
    # Compiling the source on each run would cost a hook a fifth more.
    py_compile.compile(hook_client.__file__, str(_client_file(home)), doraise=True, optimize=2)
    _client_file(home).chmod(0o600)


def install_client(home: Path) -> None:
    copy_client(home)
    replace_file(home / "launcher", b"\0".join(command_for("supervise", home)))
    _compile_the_supervisor()


def _compile_the_supervisor() -> None:
    """Some installers leave that to the first import, for which a hook would wait a second."""
    if not os.path.exists(cache_from_source(Path(__file__).parents[1] / "wiring.py")):
        actors = ("gateway", "capture", "curator", "retrieval", "guard", "scheduler")
        modules = ["hardwon.console.wiring"]
        modules += [f"hardwon.actors.{name}.actor" for name in actors]
        subprocess.run([sys.executable, "-I", "-c", f"import {', '.join(modules)}"], check=False)
