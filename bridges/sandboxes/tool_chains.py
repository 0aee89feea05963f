"""What a sandboxed command must be able to read, so that the programs on a PATH work."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

# Of a prefix only these are taken, since the folder above a `bin` may be a project or hold keys.
_LIBRARIES = ("lib", "lib64", "pyvenv.cfg")
_PARTS = (*_LIBRARIES, "libexec", "include", "share", "conf", "conda-meta")
_CROWDED = ("~/.local/share", "~/.local/state", "~/.config", "~/.cache", "~/.ssh", "~/Library")
_SHARED = ("/tmp", "/var/tmp", "/run", "/etc", "/proc", "/dev")
_MOST_HOPS, _MOST_FOLDERS = 10, 200


def real(path: Path | str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def is_in(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def rustup_home() -> Path:
    return real(os.environ.get("RUSTUP_HOME") or "~/.rustup")


def tool_chains(path: Sequence[str], system: Sequence[Path], hidden: Sequence[Path]) -> list[Path]:
    """Files and folders beyond `system`, none within another, as they are named and as they are."""
    home, of_the_system = real("~"), tuple(f"{each}/" for each in system)
    crowded = [home, *map(real, (*_CROWDED, *_SHARED))]

    def may_be_seen(place: Path) -> bool:
        found = real(place)
        holds_too_much = any(each.is_relative_to(found) for each in crowded)
        return os.path.exists(found) and not holds_too_much and not is_in(found, hidden)

    def is_seen_anyway(place: Path) -> bool:
        """As text, since /usr/bin alone has hundreds of links."""
        return f"{place}/".startswith(of_the_system) and not f"{place}/".startswith(f"{home}/")

    needed: set[Path] = set()
    folders = [Path(os.path.normpath(each)) for each in path if os.path.isabs(each)]
    for number, folder in enumerate(folders):  # It grows.
        if number >= _MOST_FOLDERS or not may_be_seen(folder) or os.path.exists(folder / ".git"):
            continue
        is_for_tools = may_be_seen(folder.parent) and not os.path.exists(folder.parent / ".git")
        needed.update(_around(folder, _PARTS if is_for_tools else _LIBRARIES))
        for program in filterfalse(is_seen_anyway, _linked_from(folder)):
            needed.add(program)
            if program.parent.name == "bin" and program.parent not in folders:
                folders.append(program.parent)
    chosen: list[Path] = []
    for place in sorted({each for one in needed for each in (one, real(one))}):
        if not (is_in(place, chosen) or is_seen_anyway(place)) and may_be_seen(place):
            chosen.append(place)
    return chosen


def _around(folder: Path, parts: Sequence[str]) -> Iterator[Path]:
    yield folder
    prefix = folder.parent
    # pyenv and its like, npm's packages and Go need all that lies beside their programs.
    is_whole = folder.name == "shims" or prefix.name == "node_modules"
    if is_whole or os.path.exists(prefix / "go.env"):
        yield prefix
    elif folder.name in ("bin", "sbin"):
        yield from (prefix / part for part in parts if is_in(real(prefix / part), [real(prefix)]))
    if os.path.exists(folder / "rustup"):
        yield rustup_home()


def _linked_from(folder: Path) -> Iterator[Path]:
    """Each stop on the way from a link to a program, such as a virtual environment's Python."""
    with suppress(OSError), os.scandir(folder) as listing:
        for entry in listing:
            with suppress(OSError):
                if not (entry.is_symlink() and entry.is_file() and entry.stat().st_mode & 0o111):
                    continue
                place = entry.path
                for _ in range(_MOST_HOPS):  # Until `readlink` finds no link.
                    link = os.readlink(place)
                    place = os.path.normpath(os.path.join(os.path.dirname(place), link))
                    yield Path(place)
