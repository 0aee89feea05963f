"""Reading a transcript, which may be huge, torn, or being written."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Annotated, TypeVar
from urllib.parse import unquote

from msgspec import DecodeError, Meta, ValidationError, json

from ...protocol import paths
from ...protocol.past import Reading
from ...protocol.text import without_lone_surrogates

T = TypeVar("T")

# With no zone a time could be any, and some of them cannot be converted.
Moment = Annotated[datetime, Meta(tz=True)]

# Bytes. A record is held several times over while it is read, and as text it may grow fourfold.
LONGEST_RECORD = 6 * 2**20
_BUFFER = 2**16


def lines_of(stream: IO[bytes], reading: Reading) -> Iterator[bytes]:
    """Without those that are too long, which are never held whole."""
    while line := stream.readline(LONGEST_RECORD):
        reading.bytes_read += len(line)
        if len(line) < LONGEST_RECORD or line.endswith(b"\n"):
            yield line
            continue
        reading.unreadable += 1
        while not line.endswith(b"\n") and (line := stream.readline(_BUFFER)):
            reading.bytes_read += len(line)


def lines_in(file: Path, reading: Reading) -> Iterator[bytes]:
    try:
        if not file.is_file():  # Opening a pipe could wait for ever.
            raise FileNotFoundError
        with file.open("rb", _BUFFER) as stream:
            yield from lines_of(stream, reading)
    except (OSError, ValueError):
        reading.unreadable += 1


def records_of(
    lines: Iterable[bytes], shape: type[T], reading: Reading | None = None
) -> Iterator[T]:
    """Without lines of another shape, or only half written. The latter count as unreadable."""
    decode = json.Decoder(shape).decode
    for line in lines:
        try:
            yield decode(_mended(line))
        except ValidationError:
            continue
        except (DecodeError, RecursionError):
            if reading and line.strip():
                reading.unreadable += 1


def _mended(line: bytes) -> bytes:
    if b"\\ud" in line or b"\\uD" in line:
        return without_lone_surrogates(line.decode(errors="replace")).encode()
    return line if line.isascii() else line.decode(errors="replace").encode()


def records_in(file: Path, shape: type[T], reading: Reading | None = None) -> Iterator[T]:
    return records_of(lines_in(file, reading or Reading()), shape, reading)


def path_of(uri: str) -> str:
    """Hosts name a folder by its path in one place and by a `file:` address in another."""
    return unquote(uri.removeprefix("file://")) if uri.startswith("file://") else uri


def is_within(folder: str, checkout: Path) -> bool:
    is_path = paths.is_absolute(folder) and "\0" not in folder
    return is_path and Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(checkout))


def read_tail(path: str | None, length: int) -> bytes:
    """The end of a host's transcript, or nothing if there is none to be read."""
    if not (path and os.path.isfile(path)):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - length, 0))
            return file.read(length)
    except OSError:
        return b""


def last_records(path: str | None, length: int, mark: bytes, shape: type[T]) -> Iterator[T]:
    """Newest first, from the last `length` bytes. Only a line that holds `mark` is decoded."""
    tail = read_tail(path, length)
    for line in reversed(tail.split(b"\n")) if mark in tail else ():
        if mark in line:
            with suppress(DecodeError, UnicodeError, RecursionError):
                yield json.decode(line, type=shape)
