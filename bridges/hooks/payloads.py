"""What all bridges share in reading a payload."""

import os.path
from collections.abc import Mapping
from typing import TypeVar, cast

import msgspec
from msgspec import DecodeError, Raw, json

from ...protocol.errors import UnreadablePayload

T = TypeVar("T")

_LONGEST_PATH = 4_096


def decode(data: str | bytes | Raw, expected: type[T]) -> T:
    try:
        return json.decode(data, type=expected)
    except (DecodeError, RecursionError) as error:
        raise UnreadablePayload(str(error)) from None


def convert(value: object, expected: type[T]) -> T:
    try:
        return msgspec.convert(value, expected)
    except msgspec.ValidationError as error:
        raise UnreadablePayload(str(error)) from None


def possible_paths(arguments: Mapping[str, object]) -> dict[str, tuple[str, ...]]:
    """For the guard. An argument is left out unless all of it could be paths."""
    found: dict[str, tuple[str, ...]] = {}
    for name, value in arguments.items():
        items = cast(list[object], value) if isinstance(value, list) else [value]
        paths = tuple(i for i in items if isinstance(i, str) and len(i) <= _LONGEST_PATH)
        if paths and len(paths) == len(items):
            found[name] = paths
    return found


def searched_paths(folder: object, pattern: object) -> list[str]:
    """A pattern can lead out of its folder too, and `**` may stand for no folder at all."""
    return [str(folder), os.path.join(str(folder), str(pattern or "").replace("**", "."))]
