"""The options of bubblewrap and of Seatbelt. Both begin with nothing, and name what is allowed."""

import os
from collections.abc import Sequence
from glob import glob
from pathlib import Path

from .tool_chains import is_in, real, tool_chains

# Each copy has the same path within, so that what a run has built also works in its check.
WORK, HOME = "/run/work", "/run/home"

_LINUX = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store")
# Not all of it, since it also holds keys and the passwords of services.
_ETC = (
    "alternatives ld.so.* ld-musl* passwd group nsswitch.conf hosts localtime os-release "
    "mime.types protocols services fonts ssl/certs ssl/openssl.cnf python3* java* perl php*"
)
_MACOS = (
    *("/usr", "/bin", "/sbin", "/System/Library", "/System/Cryptexes", "/Library/Apple"),
    *("/System/Volumes/Preboot/Cryptexes", "/Library/Developer", "/Library/Frameworks"),
    *("/Library/Java", "/Applications/Xcode.app", "/opt/homebrew/Cellar", "/opt/homebrew/opt"),
    *("/private/var/db/dyld", "/private/var/db/timezone", "/private/var/select", "/nix/store"),
    *("/private/etc/ssl", "/private/etc/hosts", "/private/etc/passwd", "/private/etc/group"),
)
# The loader reads the root folder itself, and the way to any file needs its folders' metadata.
_SEATBELT = """\
(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem file-read-metadata)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
"""


def bubblewrap(folder: Path, path: Sequence[str], hidden: Sequence[Path]) -> list[str]:
    named = [*_LINUX, *(f"/etc/{name}" for name in _ETC.split())]
    system = [Path(each) for pattern in named for each in glob(pattern) if os.path.exists(each)]
    # Root keeps its capabilities unless they are dropped, and could mount things anew.
    options = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    options += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", HOME]
    for places, covered in (
        (system, [*hidden, real("~")]),
        (tool_chains(path, system, hidden), hidden),
    ):
        for place in places:
            source = real(place)
            options += ["--ro-bind", str(source), str(place)]
            for each in (each for each in covered if is_in(each, [source]) and each.exists()):
                cover = ["--tmpfs"] if each.is_dir() else ["--ro-bind", os.devnull]
                options += [*cover, str(place / each.relative_to(source))]
    return [*options, "--bind", str(folder), WORK, "--chdir", WORK, "--remount-ro", "/", "--"]


def seatbelt(writable: Sequence[Path], path: Sequence[str], hidden: Sequence[Path]) -> list[str]:
    """The last rule that matches decides. Paths are parameters, so that none can be read as one."""
    system = [Path(each) for each in _MACOS]
    rules = (
        ("allow file-read* file-map-executable", system),
        ("deny file-read-data", [real("~")]),
        ("allow file-read-data file-read* file-map-executable", tool_chains(path, system, hidden)),
        ("deny file-read-data", hidden),
        ("allow file-read-data file-read* file-map-executable file-write*", writable),
    )
    profile, options = _SEATBELT, list[str]()
    for rule, places in rules:
        for place in places:
            name = f"P{len(options) // 2}"
            profile += f'({rule} (subpath (param "{name}")))\n'
            options += ["-D", f"{name}={place}"]
    return ["-p", profile, *options, "--"]
