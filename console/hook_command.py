"""Copy the hook client into the data folder, and say how a host runs it."""

import os
import py_compile
import subprocess
import sys
from collections.abc import Callable
from importlib.util import cache_from_source
from pathlib import Path

from ..bridges import hook_client
from ..bridges.files import replace_file
from ..bridges.hook_settings import CLIENT_NAME
from ..protocol.bridge import Bridge, McpServer
from .home import supervisor_command


def install_in(bridge: Bridge, home: Path) -> bool:
    """Returns whether the host's settings changed."""
    command = [sys.executable, "-I", "-m", "hardwon.console.main", "mcp", "--host", bridge.name]
    server = McpServer(command, {"HARDWON_HOME": str(home)})
    guard = (home / hook_client.GUARDED).exists()
    return bridge.install(install_client(home, bridge.name), server, guard)


def install_client(home: Path, host: str) -> Callable[[str], list[str]]:
    """Returns the command for each of the host's events."""
    # Compiling the source on each run would cost a hook a fifth more.
    client = home / f"{CLIENT_NAME}.{sys.implementation.cache_tag}.pyc"
    py_compile.compile(hook_client.__file__, str(client), doraise=True, optimize=2)
    client.chmod(0o600)
    replace_file(home / "launcher", b"\0".join(supervisor_command(home)))
    _compile_the_supervisor()
    # A link or a shim in front of the interpreter can cost several times its start.
    python = os.path.realpath(sys.executable)
    return lambda event: [python, "-I", "-S", str(client), host, event]


def _compile_the_supervisor() -> None:
    """Some installers leave that to the first import, for which a hook would wait a second."""
    if not os.path.exists(cache_from_source(Path(__file__).with_name("wiring.py"))):
        actors = ("gateway", "capture", "curator", "retrieval", "scheduler")
        modules = ["anyio._backends._asyncio", "hardwon.console.wiring"]
        modules += [f"hardwon.actors.{name}.actor" for name in actors]
        subprocess.run([sys.executable, "-I", "-c", f"import {', '.join(modules)}"], check=False)
