"""Paths in the one form that is stored and compared: with `/`, and on Windows as `C:/work/shop`.

Windows opens that form as it is. Elsewhere every path has it already.
"""

import os.path
import re
import sys
from functools import lru_cache

LONGEST_PATH = 4_096  # Characters. Linux takes no longer one.

_DRIVE = re.compile(r"^(?:(?://[?.])?/)?([A-Za-z]):|^/([A-Za-z])(?=/|$)")
_ROOT_ON_WINDOWS = re.compile(r"[A-Z]:/|//")


def from_windows(path: str) -> str:
    """It also reads Git Bash's `/c/work`, a URL's `/c:/work`, and the prefix for long paths."""
    path = re.sub(r"^//\?/UNC/", "//", path.replace("\\", "/"))
    path = _DRIVE.sub(lambda drive: f"{(drive[1] or drive[2]).upper()}:", path)
    return f"{path}/" if re.fullmatch("[A-Z]:", path) else path


def canonical(path: str) -> str:
    return from_windows(path) if sys.platform == "win32" else path


def is_absolute(path: str) -> bool:
    if sys.platform == "win32":
        return bool(_ROOT_ON_WINDOWS.match(from_windows(path)))
    return path.startswith("/")


def real(path: str) -> str:
    """With no links and, on Windows, with the disk's own case and no short names."""
    return canonical(os.path.realpath(canonical(path)))


def join(*parts: str) -> str:
    return canonical(os.path.join(*map(canonical, parts)))


@lru_cache(maxsize=256)
def in_checkout(path: str, checkout: str) -> str:
    """An absolute path, made relative if it lies in the checkout."""
    try:
        relative = canonical(os.path.relpath(canonical(path), checkout))
    except ValueError:  # It is on another drive.
        relative = ".."
    return canonical(os.path.normpath(path)) if relative.split("/")[0] == ".." else relative
