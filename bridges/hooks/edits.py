"""The two forms in which hosts report a change of a file."""

from collections.abc import Sequence

from ...protocol.events import Edit


def from_diff(path: str, lines: Sequence[str], created: bool) -> Edit:
    """`lines` are those of a unified diff, without its header."""
    return Edit(
        path=path,
        removed=tuple(line[1:] for line in lines if line.startswith("-")),
        added=tuple(line[1:] for line in lines if line.startswith("+")),
        created=created,
    )


def from_texts(path: str, old: str, new: str, created: bool) -> Edit:
    removed, added = tuple(old.splitlines()), tuple(new.splitlines())
    return Edit(path=path, removed=removed, added=added, created=created)
