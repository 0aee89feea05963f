"""Others' text in Markdown, so that it stays in its place whatever it holds."""

import re

from ...protocol.text import plain


def prose(text: str, also: str = "(?!)") -> str:
    """On one line, and so that it opens no heading, fence or tag, nor what `also` matches."""
    pieces = re.split(r"((?<![`\\])`[^`]+`(?!`))", " ".join(text.split()))
    pieces[::2] = [
        re.sub(rf"[\\`]|<(?=[A-Za-z/!?])|{also}", r"\\\g<0>", each) for each in pieces[::2]
    ]
    return re.sub(r"^[-#>~]", r"\\\g<0>", "".join(pieces))


def _ticks(text: str, least: int) -> str:
    return "`" * max(least, *(len(run) + 1 for run in re.findall("`*", text)))


def code(text: str) -> str:
    text = plain(text).replace("\n", " ")
    ticks = _ticks(text, 1)
    space = " " if "`" in text else ""
    return f"{ticks}{space}{text}{space}{ticks}"


def block(text: str, language: str) -> str:
    ticks = _ticks(text := plain(text), 3)
    return f"{ticks}{language}\n{text}\n{ticks}"
