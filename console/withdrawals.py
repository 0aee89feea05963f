"""What a person has withdrawn, noted beside the database, so that no older copy brings it back."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, Struct, json

from ..protocol.governance import Action, Receipt
from ..protocol.memory import Memory, State
from ..protocol.text import digest

_FILE = "withdrawn.jsonl"
_ERASED = "erased"


class Entry(Struct):
    id: str  # A memory's, or the hash of a project's folder.
    state: str
    at: float


def note(home: Path, receipt: Receipt) -> None:
    if receipt.state in ("revoked", "superseded", "forgotten") or receipt.action == "restored":
        _append(home, [Entry(i, receipt.state, receipt.at) for i in (receipt.id, *receipt.twins)])


def note_states(home: Path, states: Mapping[str, State]) -> None:
    """Those that come with no receipt: from teammates, or from a rollback."""
    lasting = ("revoked", "superseded", "forgotten", "active")
    if entries := [Entry(i, state, time.time()) for i, state in states.items() if state in lasting]:
        _append(home, entries)


def note_erased_project(home: Path, roots: list[str]) -> None:
    _append(home, [Entry(digest(root), _ERASED, time.time()) for root in roots])


def entries(home: Path) -> dict[str, Entry]:
    """Of each memory that is still withdrawn."""
    return {e.id: e for e in _latest(home).values() if e.state not in ("active", _ERASED)}


def again(memory: Memory, state: str) -> Action | None:
    """What withdraws a memory whose database does not know that it came to that state."""
    if memory.state in (state, "forgotten"):
        return None
    if state == "superseded":  # A revocation would also take its heir, and from a whole team.
        if memory.state == "active":
            return "expire"
        if memory.scope == "team":
            return None
    if state == "forgotten":
        return "forget"
    return None if memory.state == "revoked" else "revoke"


def erased_at(home: Path, root: str) -> float:
    entry = _latest(home).get(digest(root))
    return entry.at if entry else 0


def _append(home: Path, entries: list[Entry]) -> None:
    with (home / _FILE).open("ab") as file:
        file.write(b"".join(b"\n" + json.encode(entry) for entry in entries))


def _latest(home: Path) -> dict[str, Entry]:
    file, latest = home / _FILE, dict[str, Entry]()
    for line in file.read_bytes().split(b"\n") if file.exists() else ():
        with suppress(DecodeError, UnicodeError):  # A line that was cut off.
            entry = json.decode(line, type=Entry)
            latest[entry.id] = entry
    return latest
