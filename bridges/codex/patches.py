"""The patch format of Codex's `apply_patch` tool."""

import re

from ...protocol.events import Edit

_FILE = re.compile(r"(?m)^\*\*\* (Add|Update|Delete) File: (.+?)\r?$")
_MOVE = re.compile(r"(?m)^\*\*\* Move to: (.+?)\r?$")

# Codex forgives stray spaces around these lines, and so the guard must see through them.
_ANY_PATH = r"(?m)^[^\S\n]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)"


def paths_of(patch: str) -> list[str]:
    return [path.strip() for path in re.findall(_ANY_PATH, patch)]


def read_patch(patch: str) -> tuple[Edit, ...]:
    _, *pieces = _FILE.split(patch)
    edits: list[Edit] = []
    for verb, path, body in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        lines, moved = body.splitlines(), _MOVE.search(body)
        edits.append(
            Edit(
                path=moved[1] if moved else path,
                removed=tuple(line[1:] for line in lines if line.startswith("-")),
                added=tuple(line[1:] for line in lines if line.startswith("+")),
                created=verb == "Add",
            )
        )
    return tuple(edits)
