"""The file from which the hook client learns what to deny while no supervisor answers."""

from collections.abc import Sequence
from pathlib import Path

from ...actors.files import replace_file
from ...bridges.hook_client import GUARDED


def publish_marks(home: Path, marks: Sequence[str] | None) -> None:
    if marks is None:
        (home / GUARDED).unlink(missing_ok=True)
    else:
        replace_file(home / GUARDED, "\0".join(marks).encode())
