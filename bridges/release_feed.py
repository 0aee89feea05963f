"""A feed of releases: JSON that names the newest version, as package indexes and forges give it."""

import re
import urllib.request
from http.client import HTTPException

import msgspec

from ..protocol.errors import HardwonError

_LIMIT_S, _LARGEST = 10, 5_000_000


class _Release(msgspec.Struct):
    version: str = ""
    tag_name: str = ""
    info: "_Release | None" = None


def newer_than(own: str, feed: str) -> str:
    """Its newest version if that is a final one and newer, and else ""."""
    try:
        with urllib.request.urlopen(feed, timeout=_LIMIT_S) as reply:
            release = msgspec.json.decode(reply.read(_LARGEST), type=_Release)
    except (OSError, ValueError, RecursionError, HTTPException, msgspec.DecodeError) as error:
        raise HardwonError(f"The feed could not be read: {error}") from None
    named = ((release.info or release).version or release.tag_name).removeprefix("v")
    if not named:
        raise HardwonError("The feed names no `version`, `tag_name` or `info.version`.")
    is_final = re.fullmatch(r"(?a)\d{1,9}(?:\.\d{1,9}){0,3}", named)
    return named if is_final and _numbers(named) > _numbers(own) else ""


def _numbers(version: str) -> list[int]:
    return [*map(int, re.findall(r"\d+", version)), 0, 0, 0][:4]
