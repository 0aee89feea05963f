"""The files of a folder or of a commit, in one form. No link is followed."""

import hashlib
import io
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from ...protocol.errors import HardwonError
from ..git import ask_git

MOST_FILES, MOST_BYTES = 20_000, 200 * 10**6
_BATCH = 16 * 10**6  # Bytes that git is asked for at once.
_JUNCTION = 0xA0000003  # Windows's other link to a folder.

Kind = Literal["file", "program", "link", "folder"]  # A folder is listed only if it is empty.
_KINDS: dict[str, Kind] = {"100644": "file", "100755": "program", "120000": "link"}


class TooLarge(HardwonError):
    pass


class Entry(NamedTuple):
    path: str  # Relative, with `/`.
    kind: Kind
    size: int = 0
    link: str = ""  # Where it leads.
    blob: str = ""  # Its id, if it is in a commit.


def on_disk(top: str, is_left_out: Callable[[str], bool] = lambda _: False) -> Iterator[Entry]:
    """Without sockets, pipes and devices."""
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        with os.scandir(os.path.join(top, folder)) as listing:
            found = list(listing)
        if folder and not found:
            yield Entry(folder[:-1], "folder")
        for each in (each for each in found if not is_left_out(folder + each.name)):
            path, status = folder + each.name, each.stat(follow_symlinks=False)
            if each.is_symlink() or getattr(status, "st_reparse_tag", 0) == _JUNCTION:
                yield Entry(path, "link", link=os.readlink(each.path))
            elif stat.S_ISDIR(status.st_mode):
                waiting.append(f"{path}/")
            elif stat.S_ISREG(status.st_mode):
                yield Entry(path, "program" if status.st_mode & 0o100 else "file", status.st_size)


def in_commit(top: str, commit: str) -> list[Entry]:
    """Those below `top`, without submodules. They are read as stored, so no filter runs."""
    entries: list[Entry] = []
    listed = ask_git(top, "ls-tree", "-r", "-l", "-z", "--end-of-options", commit)
    for line in filter(None, listed.split(b"\0")):
        head, _, path = os.fsdecode(line).partition("\t")
        mode, _, blob, size = head.split()
        if mode in _KINDS:
            entries.append(Entry(path, _KINDS[mode], int(size) if size.isdigit() else 0, blob=blob))
    links = [entry for entry in entries if entry.kind == "link" and entry.size < 4096]
    return [entry for entry in entries if entry.kind != "link"] + [
        entry._replace(link=os.fsdecode(content.read())) for entry, content in opened(top, links)
    ]


def bounded(entries: Iterable[Entry], name: str) -> list[Entry]:
    kept: list[Entry] = []
    size = 0
    for entry in entries:
        kept.append(entry)
        if len(kept) > MOST_FILES:
            raise TooLarge(f"{name} has over {MOST_FILES:,} files")
        if (size := size + entry.size) > MOST_BYTES:
            raise TooLarge(f"{name} has over {MOST_BYTES // 10**6} MB")
    return sorted(kept)


def opened(top: str, entries: Sequence[Entry]) -> Iterator[tuple[Entry, io.BufferedIOBase]]:
    """Each with its content, which can be read until the next is taken."""
    blobs = _blobs(top, [entry for entry in entries if entry.blob])
    for entry in entries:
        if entry.blob:
            yield entry, io.BytesIO(next(blobs))
        elif entry.kind in ("link", "folder"):
            yield entry, io.BytesIO(os.fsencode(entry.link))
        else:
            with open(os.path.join(top, entry.path), "rb") as file:
                yield entry, file


def _blobs(top: str, entries: Sequence[Entry]) -> Iterator[bytes]:
    batch: list[str] = []
    size = 0
    for number, entry in enumerate(entries, 1):
        batch.append(entry.blob)
        if (size := size + entry.size) < _BATCH and number < len(entries):
            continue
        said = io.BytesIO(ask_git(top, "cat-file", "--batch", given="\n".join([*batch, ""])))
        for blob in batch:
            if not (length := said.readline().split()[-1]).isdigit():
                raise HardwonError(f"git lacks the object {blob}")
            yield said.read(int(length) + 1)[:-1]
        batch, size = [], 0


def hashes(top: str, entries: Sequence[Entry]) -> dict[str, str]:
    return {
        entry.path: f"{entry.kind} {hashlib.file_digest(content, 'sha256').hexdigest()}"
        for entry, content in opened(top, entries)
    }


def write(top: str, entries: Sequence[Entry], into: Path) -> None:
    into.mkdir(mode=0o700, parents=True, exist_ok=True)
    for entry in entries:  # Before any link, so that nothing is written through one.
        place = into / entry.path
        (place if entry.kind == "folder" else place.parent).mkdir(parents=True, exist_ok=True)
    for entry, content in opened(top, entries):
        place = into / entry.path
        if entry.kind == "link":
            place.symlink_to(entry.link)
        elif entry.kind != "folder":
            with open(place, "xb") as file:
                shutil.copyfileobj(content, file)
            place.chmod(0o755 if entry.kind == "program" else 0o644)
            if not entry.blob:  # `make` goes by the times.
                status = os.stat(os.path.join(top, entry.path))
                os.utime(place, ns=(status.st_atime_ns, status.st_mtime_ns))


def remove(folder: Path) -> None:
    """Also what a command has made read-only, as Go does with its modules."""
    with suppress(OSError):
        folder.chmod(0o700)
    for parent, names, _ in os.walk(folder):
        for place in (os.path.join(parent, name) for name in names):
            with suppress(OSError):
                if not os.path.islink(place):
                    os.chmod(place, 0o700)
    shutil.rmtree(folder, ignore_errors=True)
