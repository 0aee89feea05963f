"""The patch format of Codex's `apply_patch` tool."""

import os.path
import re

from msgspec import Struct

from ...protocol.events import Edit, Edited
from ..hooks.edits import from_diff, from_texts

_FILE = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+?)\r?$")
_MOVE = re.compile(r"(?m)^\*\*\* Move to: (.+?)\r?$")

# Codex forgives stray spaces around these lines, and so the guard must see through them.
_ANY_PATH = r"(?m)^[^\S\n]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)"


class FileChange(Struct):
    """What a patch did to one file, as the transcript has it."""

    type: str = ""
    unified_diff: str = ""
    content: str = ""
    move_path: str | None = None


def paths_of(patch: str) -> list[str]:
    return [path.strip() for path in re.findall(_ANY_PATH, patch)]


def read_patch(patch: str, cwd: str) -> Edited:
    _, *pieces = _FILE.split(patch)
    edits: list[Edit] = []
    for verb, path, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        moved = _MOVE.search(body)
        file = os.path.join(cwd, moved[1] if moved else path)
        edits.append(from_diff(file, body.splitlines(), created=verb == "Add"))
    return Edited(edits=tuple(edits))


def read_changes(changes: dict[str, FileChange]) -> Edited:
    edits = (
        from_texts(path, "", change.content, created=True)
        if change.type == "add"
        else from_diff(change.move_path or path, change.unified_diff.splitlines(), created=False)
        for path, change in sorted(changes.items())
    )
    return Edited(edits=tuple(edits))
