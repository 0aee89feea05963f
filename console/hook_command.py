"""Copy the hook client into the data folder, and say how a host runs it."""

import os
import py_compile
import sys
from collections.abc import Callable
from pathlib import Path

from ..bridges import hook_client
from ..bridges.files import replace_file
from ..bridges.hook_settings import CLIENT_NAME
from .home import supervisor_command


def install_client(home: Path, host: str) -> Callable[[str], list[str]]:
    """Returns the command for each of the host's events."""
    # Compiling the source on each run would cost a hook a fifth more.
    client = home / f"{CLIENT_NAME}.{sys.implementation.cache_tag}.pyc"
    py_compile.compile(hook_client.__file__, str(client), doraise=True, optimize=2)
    client.chmod(0o600)
    replace_file(home / "launcher", b"\0".join(supervisor_command(home)))
    # A link or a shim in front of the interpreter can cost several times its start.
    python = os.path.realpath(sys.executable)
    return lambda event: [python, "-I", "-S", str(client), host, event]
