"""What bridges share in reading past conversations."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from ..protocol import paths
from ..protocol.errors import UnreadablePayload
from ..protocol.text import without_lone_surrogates
from .payloads import decode

T = TypeVar("T")


def records_of(lines: Iterable[bytes], shape: type[T]) -> Iterator[T]:
    """Without lines of another shape, or only half written."""
    for line in lines:
        try:
            yield decode(without_lone_surrogates(line.decode(errors="replace")), shape)
        except UnreadablePayload:
            continue


def records_in(file: Path, shape: type[T]) -> Iterator[T]:
    try:
        if file.is_file():  # Opening a pipe could wait for ever.
            with file.open("rb") as lines:
                yield from records_of(lines, shape)
    except (OSError, ValueError):
        return


def path_of(uri: str) -> str:
    """Hosts name a folder by its path in one place and by a `file:` address in another."""
    return unquote(uri.removeprefix("file://")) if uri.startswith("file://") else uri


def is_within(folder: str, checkout: Path) -> bool:
    is_path = paths.is_absolute(folder) and "\0" not in folder
    return is_path and Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(checkout))
