"""Reading a JSON Lines file of notes."""

from pathlib import Path
from typing import Any

import msgspec

from ..protocol.errors import HardwonError
from ..protocol.messages import Note
from ..protocol.text import without_lone_surrogates

LARGEST_FILE = 256 * 2**20
LONGEST_NOTE = 100_000  # Characters, in all its fields.


class _Line(msgspec.Struct):
    key: str | int
    text: str
    title: str | None = None
    error: str | None = None
    command: str | None = None


def check(note: Note) -> Note:
    if not note.text.strip():
        raise HardwonError("The note has no text")
    check_length(note.title, note.text, note.conditions, note.error, note.command)
    return note


def check_length(*texts: str) -> None:
    if sum(map(len, texts)) > LONGEST_NOTE:
        raise HardwonError(f"The note is longer than {LONGEST_NOTE:,} characters")


def read_notes(file: Path) -> list[Note]:
    """All the notes, or an error that names the first bad line. So half a file is never stored."""
    if file.stat().st_size > LARGEST_FILE:
        raise HardwonError(f"{file} is larger than {LARGEST_FILE >> 20} MiB. Split it.")
    notes: dict[str, Note] = {}
    with file.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                text = line.decode("utf-8-sig").strip()
                if text and notes.setdefault((note := _note(text)).key, note) != note:
                    raise HardwonError(f"The key {note.key!r} is used twice")
            except (HardwonError, ValueError, RecursionError, msgspec.MsgspecError) as error:
                raise HardwonError(
                    f"{file}, line {number}: {_cause(error)}. Nothing was imported."
                ) from None
    return list(notes.values())


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "This is not UTF-8; save the file in that encoding"
    if isinstance(error, msgspec.DecodeError) and not isinstance(error, msgspec.ValidationError):
        return f"{error}; each line must be one JSON object"
    return str(error)


def _note(text: str) -> Note:
    fields = msgspec.json.decode(without_lone_surrogates(text), type=dict[str, Any])
    line = msgspec.convert({name.strip().lower(): value for name, value in fields.items()}, _Line)
    return check(
        Note(
            key=str(line.key),
            title=line.title or "",
            text=line.text,
            error=line.error or "",
            command=line.command or "",
        )
    )
