"""Bring a folder, or the block in a file, in line with the store."""

import os
import re
from collections.abc import Callable, Collection
from pathlib import Path

from msgspec import Struct

from ...actors.files import replace_file
from ...protocol.errors import HardwonError
from ...protocol.text import digest
from . import blocks

_NAME = r"m_[0-9a-z]{8,}\.md"


class Outcome(Struct):
    written: list[str] = []
    removed: list[str] = []
    left: dict[str, str] = {}  # Each with why.


def _stamped(content: str) -> str:
    return f"{blocks.STAMP}{digest(content)} -->\n{content}"


def _untouched(file: Path) -> str | None:
    """What it holds under its stamp, if that is as it was written. Git may change its line ends."""
    text = file.read_text("utf-8-sig", "replace")
    content = text.partition("\n")[2]
    return content if text in (_stamped(content), "") else None  # A crash can leave it empty.


def _write(file: Path, content: bytes) -> None:
    if file.exists() and file.stat().st_nlink > 1:
        file.write_bytes(content)  # A replacement would part it from its other names.
        return
    os.umask(umask := os.umask(0o077))  # There is no other way to read it.
    replace_file(file, content, 0o666 & ~umask)


def to_folder(
    folder: Path,
    pages: dict[str, str],
    known_among: Callable[[list[str]], Collection[str]],
    dry_run: bool,
) -> Outcome:
    """`pages` are by id. `known_among` says which ids this store has, in whatever state."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise HardwonError(f"{folder} is no folder. For a block in a file, use --into.")
    there = {  # Each with whether it is a plain file.
        entry.name.removesuffix(".md"): entry.is_file(follow_symlinks=False)
        for entry in (os.scandir(folder) if folder.exists() else ())
        if re.fullmatch(_NAME, entry.name)
    }
    ours = {*pages, *known_among(sorted(there.keys() - pages.keys()))}
    outcome = Outcome()
    if pages and not dry_run:
        folder.mkdir(parents=True, exist_ok=True)
    for id_ in sorted(there.keys() | ours):
        file = folder / f"{id_}.md"
        content = _untouched(file) if there.get(id_) else None
        if id_ not in ours:
            outcome.left[str(file)] = (
                "This project has no such memory here; it may be a teammate's."
            )
        elif content is None and id_ in there:
            remedy = (
                "Delete it to have it written anew."
                if id_ in pages
                else "Its memory is out of use."
            )
            outcome.left[str(file)] = f"Somebody has changed it. {remedy}"
        elif id_ not in pages:
            outcome.removed.append(str(file))
            if not dry_run:
                file.unlink()
        elif content != pages[id_]:
            outcome.written.append(str(file))
            if not dry_run:
                # In place: to flush a draft of each to disk takes ten times as long.
                file.write_bytes(_stamped(pages[id_]).encode())
    return outcome


def check_links(place: Path, checkout: Path) -> None:
    """A clone may bring any link, also in place of a folder on the way."""
    real, typed = Path(os.path.realpath(place)), place.absolute()
    for link in filter(Path.is_symlink, (typed, *typed.parents)):
        if not Path(os.path.realpath(link.parent)).is_relative_to(checkout):
            continue
        if not real.is_relative_to(checkout) or ".git" in real.relative_to(checkout).parts:
            raise HardwonError(
                f"{link} is a link out of the project's files. If you mean {real}, name that."
            )


def into_file(file: Path, content: str, dry_run: bool) -> Outcome:
    real = Path(os.path.realpath(file))
    if os.path.lexists(real) and not real.is_file():
        raise HardwonError(f"{file} is no file. For a folder of files, use --to.")
    before = real.read_bytes() if real.exists() else b""
    if b"\0" in before or before.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise HardwonError(f"{file} is UTF-16, or no text. Save it as UTF-8, and try again.")
    text = blocks.with_block(before.decode(errors="surrogateescape"), content, str(file))
    if (after := text.encode(errors="surrogateescape")) == before:
        return Outcome()
    if not dry_run:
        _write(real, after)
    return Outcome(written=[str(file)])
