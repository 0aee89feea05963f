"""The files in which a project instructs its agents."""

import re
from pathlib import Path

from ...actors.files import replace_file
from ...protocol.language.words import terms_of
from .blocks import without_exports

NAMES = ("AGENTS.md", "CLAUDE.md")


def _lines(checkout: Path) -> list[tuple[str, str]]:
    files = [checkout / name for name in NAMES if (checkout / name).is_file()]
    return [
        (f"{file.name}:{number}", line)
        for file in files
        for number, line in enumerate(
            without_exports(file.read_text("utf-8-sig", "replace")).splitlines(), 1
        )
    ]


def already_say(checkout: Path, advice: str) -> bool:
    wanted = set(terms_of(advice))
    return bool(wanted) and any(
        len(wanted & {*terms_of(line)}) >= 0.8 * len(wanted) for _, line in _lines(checkout)
    )


def line_naming(checkout: Path, command: str) -> str:
    """The place and text of the first line that tells agents of this command."""
    pattern = rf"(?<![\w/.-]){re.escape(command)}(?![\w-])"
    named = (
        f"{place}: {line.strip()}" for place, line in _lines(checkout) if re.search(pattern, line)
    )
    return next(named, "") if command else ""


def default_name(checkout: Path) -> str:
    return next((name for name in NAMES if (checkout / name).exists()), NAMES[0])


def add_line(file: Path, advice: str) -> None:
    content = file.read_bytes() if file.exists() else b""
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    gap = newline if content and not content.endswith(b"\n") else b""
    if not file.exists():
        file.touch()  # With the user's usual permissions, which the replacement then keeps.
    replace_file(file, content + gap + f"- {' '.join(advice.split())}".encode() + newline)
