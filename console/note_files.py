"""Notes as JSON Lines, for `import` and `export`."""

from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec.structs import astuple, replace

from ..protocol.cards import fix_in_words
from ..protocol.errors import HardwonError
from ..protocol.exports import Exported
from ..protocol.memory import UNREPEATABLE, Body, Category, Kind
from ..protocol.notes import Note
from ..protocol.skill_text import is_name
from ..protocol.text import without_lone_surrogates

LARGEST_FILE = 256 * 2**20
LONGEST_NOTE = 100_000  # Characters, in all its fields.
_IN_BOTH = {*Note.__struct_fields__} & {*Body.__struct_fields__}


def check(note: Note) -> Note:
    if not note.text.strip():
        raise HardwonError("The note has no text")
    if note.kind == "skill" and not is_name(note.title.strip()):
        raise HardwonError(f"A skill's title is a name like add-language, not {note.title[:80]!r}")
    check_length(*(each for each in astuple(note) if isinstance(each, str)), *note.files)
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
    given = {name.strip().lower(): value for name, value in fields.items() if value is not None}
    if isinstance(given.get("key"), int):
        given["key"] = str(given["key"])
    if given.get("kind") not in get_args(Kind):  # Other tools' files have kinds of their own.
        given.pop("kind", None)
    if given.get("category") not in get_args(Category):
        given.pop("category", None)
    return check(msgspec.convert(given, Note))


def line_of(memory: Exported) -> Note:
    """What is not injected here is not injected where this is imported."""
    body = memory.body
    same = {name: getattr(body, name) for name in _IN_BOTH}
    note = Note(**same, key=memory.id, text=body.conclusion, signature=memory.fault or "")
    if memory.hold in UNREPEATABLE:
        text = f"`{body.command}` failed: {body.error}\n{fix_in_words(body)}"
        return Note(key=memory.id, kind="changes", title=body.title, text=text)
    waits = memory.tier == "candidate" or bool(memory.hold) or memory.unverified
    return replace(
        note, waits=waits, text=fix_in_words(body), kind="note" if body.fix else body.kind
    )
