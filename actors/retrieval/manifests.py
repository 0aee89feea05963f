"""Which version of a package or a runtime the files at the top of a checkout name.

Only one name is ever looked for, so the files are searched and not parsed: a lock file may have
megabytes, and a hook waits.
"""

import re
from pathlib import Path

from ..patterns import words

_LARGEST_FILE = 20_000_000
_SPEC = r"[<>=~^]*\s*v?\d[\w.*, <>=~^|!]*"
_LOCKED = r'(?m)^name = "NAME"\r?\nversion = "([\d.]+)'
_KEYED = rf'"NAME"\s*:\s*"({_SPEC})"'
_REQUIRED = r"NAME(?:\[[\w, -]*\])?\s*\(?((?:[<>=~!]=?\s*[\d.*]+[, ]*)+)"
_PINNED = r"\A\s*v?(\d[\d.]*)\s*\Z"
_TOOL_VERSIONS = r"(?m)^NAME(?:js|lang)?\s+(\d[\d.]*)"

# Each file with the pattern for NAME in it. The first that names it decides, so locks come first.
_PACKAGES = {
    "uv.lock": _LOCKED,
    "poetry.lock": _LOCKED,
    "pdm.lock": _LOCKED,
    "Cargo.lock": _LOCKED,
    "Pipfile.lock": r'"NAME":\s*\{[^}]*"version":\s*"==([\d.]+)',
    "package-lock.json": r'"node_modules/NAME":\s*\{[^}]*?"version":\s*"([\d.]+)',
    "pnpm-lock.yaml": r"(?m)^  '?/?NAME@(\d[\d.]*)",
    "yarn.lock": r'(?m)^"?NAME@.*\n\s+version:? "?([\d.]+)',
    "Gemfile.lock": r"(?m)^    NAME \(([\d.]+)",
    "composer.lock": r'"name":\s*"(?:[\w.-]+/)?NAME",\s*"version":\s*"v?([\d.]+)',
    "go.mod": r"(?m)^(?:require)?\s+(?:\S+/)?NAME(?:/v\d+)? v([\d.]+)",
    "requirements.txt": rf"(?m)^{_REQUIRED}",
    "requirements-dev.txt": rf"(?m)^{_REQUIRED}",
    "pyproject.toml": rf"""(?m)["']{_REQUIRED}|^NAME\s*=\s*"({_SPEC})\"""",
    "package.json": _KEYED,
}
_RUNTIMES = {
    "python": {
        ".python-version": _PINNED,
        "pyproject.toml": rf'(?m)^(?:requires-)?python\s*=\s*"({_SPEC})"',
    },
    "node": {".nvmrc": _PINNED, ".node-version": _PINNED, "package.json": _KEYED},
    "ruby": {".ruby-version": _PINNED},
    "go": {"go.mod": r"(?m)^go (\d[\d.]*)"},
    "rust": {"rust-toolchain.toml": r'(?m)^channel\s*=\s*"(\d[\d.]*)"'},
}
_OTHER_NAMES = {
    "node.js": "node",
    "nodejs": "node",
    "golang": "go",
    "cpython": "python",
    "next.js": "next",
    "vue.js": "vue",
    "angular": "@angular/core",
}
# A package of such a name is a client, and its version says nothing of the program's.
_PROGRAMS = words("""
    redis docker mysql mariadb postgres postgresql sqlite mongodb elasticsearch kubernetes java jdk
    ubuntu debian macos windows git npm pnpm yarn pip uv terraform""")


def is_a_program(name: str) -> bool:
    return name in _PROGRAMS or _OTHER_NAMES.get(name, name) in _RUNTIMES


def versions_of(name: str, checkout: Path) -> tuple[str, list[str]]:
    """The file that names it, and each version or range that it has there."""
    name = _OTHER_NAMES.get(name, name)
    files = {".tool-versions": _TOOL_VERSIONS}
    files |= _RUNTIMES.get(name, {}) if is_a_program(name) else _PACKAGES
    spelled = "[-_.]".join(map(re.escape, re.split(r"[-_.]", name)))
    for file, pattern in files.items():
        matches = re.finditer(pattern.replace("NAME", f"(?i:{spelled})"), _read(checkout / file))
        if found := [next(filter(None, match.groups())).strip(" ,") for match in matches]:
            return file, found
    return "", []


def files_read() -> list[str]:
    runtimes = (file for files in _RUNTIMES.values() for file in files)
    return list(dict.fromkeys([".tool-versions", *_PACKAGES, *runtimes]))


def _read(file: Path) -> str:
    try:
        is_fit = file.is_file() and file.stat().st_size <= _LARGEST_FILE
        text = file.read_text("utf-8-sig", "replace") if is_fit else ""
    except OSError:
        return ""
    return re.sub(r"(?m)(?:^|\s)#.*", "", text) if file.suffix == ".toml" else text
