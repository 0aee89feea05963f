"""How a supervisor finds out that it was replaced on disk, and brings the hook client along."""

import os
from contextlib import suppress
from pathlib import Path


def stamp(home: Path) -> list[object]:
    """It changes with the settings, the program that hooks start, and the code that this one runs.

    Only the disk is compared, never two versions. So no two programs can oust each other in turn.
    """
    found: list[object] = []
    with suppress(OSError):
        found.append(_identity(f"{home}/config.toml"))
    return found + program_stamp(home)


def program_stamp(home: Path) -> list[object]:
    found: list[object] = []
    with suppress(OSError):
        found.append(_identity(__file__))
        with open(f"{home}/launcher", "rb") as file:
            found.append(launcher := file.read())
        found.append(_identity(launcher.partition(b"\0")[0]))
    return found


def _identity(file: str | bytes) -> tuple[int, int]:
    found = os.stat(file)
    return found.st_ino, found.st_mtime_ns


def refresh_client(home: Path) -> None:
    from ..bridges import hook_client

    copies = [copy.stat().st_mtime for copy in home.glob("*.pyc")]
    if copies and max(copies) < os.stat(hook_client.__file__).st_ctime:
        from .install.hook_command import copy_client  # Here, because it is seldom needed.

        with suppress(OSError):
            copy_client(home)
