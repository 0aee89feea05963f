"""Small operations on text that every layer needs."""

import hashlib
import re
import time

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\(B)")
# Control characters but tab and newline, and the marks that reorder or hide text.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
)
# Escapes that are in order come first, so that only half a pair is left for the group.
_LONE_SURROGATE = re.compile(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][\da-f]{2})")


def without_lone_surrogates(json: str) -> str:
    """Hosts cut text in the middle of an emoji, and msgspec, SQLite and RE2 all refuse the half."""
    if "\\ud" not in json and "\\uD" not in json:
        return json
    return _LONE_SURROGATE.sub(lambda found: "\ufffd" if found[1] else found[0], json)


def plain(text: str) -> str:
    """`text` with nothing left that a terminal would act on."""
    if text.replace("\n", "").isprintable():  # Most are, and this is far quicker to tell.
        return text
    text = _ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return _INVISIBLE.sub("", text)


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def ago(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return f"{count(int(seconds // length), unit)} ago"
    return "just now"


def date(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))
