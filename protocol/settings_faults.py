"""What is wrong in a `config.toml`, by key and line. No value is quoted, since it may be a key."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

from .settings_guide import SETTINGS, VARIABLES
from .spelling import did_you_mean
from .toml_text import BeyondLimits, read_toml

_KEY = r"""\s*+\[*+\s*+["']?([\w-]+)["']?\s*[=:.\]]"""
_FROM_A_DOCUMENT = "[\u00a0\u200b\u202f\u3000“”‘’]"


class Fault(NamedTuple):
    key: str  # Empty if none can be told.
    line: int  # Or 0.
    text: str

    def in_words(self, file: Path) -> str:
        return f"{file}{f', line {self.line}' * bool(self.line)}: {self.text}"


class Examined(NamedTuple):
    written: dict[str, Any] | None  # None if it is not TOML.
    faults: list[Fault]


def examine(content: bytes) -> Examined:
    try:
        text = content.decode("utf-8-sig")
        written = read_toml(text)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        return Examined(None, [Fault("", line, "this is not UTF-8. Save the file as that.")])
    except BeyondLimits as error:
        return Examined(None, [Fault("", 0, f"{error}. Correct or remove it.")])
    except tomllib.TOMLDecodeError as error:
        return Examined(None, [_not_toml(str(error), content.decode("utf-8-sig"))])
    return Examined(written, list(_faults(written, _keys_by_line(text))))


def _keys_by_line(text: str) -> list[str]:
    """tomllib keeps no positions, and a key is plain to see at the start of its line."""
    return [key[1] if (key := re.match(_KEY, line)) else "" for line in text.split("\n")]


def _not_toml(error: str, text: str) -> Fault:
    cause, _, place = error.partition(" (at ")
    keys = _keys_by_line(text.rstrip())
    line = min(int(at[1]), len(keys)) if (at := re.match(r"line (\d+)", place)) else len(keys)
    key = keys[line - 1]
    if odd := re.search(_FROM_A_DOCUMENT, text.split("\n")[line - 1]):
        form = f"Type a plain space or a straight quote in place of U+{ord(odd[0]):04X}."
    elif key in SETTINGS and key != VARIABLES:
        form = f"Write it once, as `{key} = …` with {SETTINGS[key].limits}."
    else:
        form = 'Write `key = value` once for each key, with "straight quotes" around text.'
    return Fault(key, line, f"this is not TOML ({cause.lower()}). {form}")


def _faults(written: dict[str, Any], keys: list[str]) -> Iterator[Fault]:
    def line_of(key: str, after: int = 0) -> int:
        return keys.index(key, after) + 1 if key in keys[after:] else after

    for key, value in written.items():
        unset = f"run `hardwon config unset {key}`"
        if key not in SETTINGS:
            guess = did_you_mean(key, SETTINGS)
            yield Fault(key, line_of(key), f"`{key}` is no setting.{guess} Correct it, or {unset}.")
        elif key == VARIABLES and isinstance(value, dict):
            for name, text in cast("dict[str, object]", value).items():
                line = line_of(name, line_of(key))
                if name in SETTINGS:
                    said = f"`{name}` is below [{key}], and so part of it. Move it above that line."
                    yield Fault(f"{key}.{name}", line, said)
                elif not isinstance(text, str):
                    yield Fault(
                        f"{key}.{name}", line, f"`{name}` must be a text. Put it in quotes."
                    )
        elif not SETTINGS[key].takes(value):
            quoted = ", without quotes" * (isinstance(value, str) and value.isdecimal())
            said = f"`{key}` must be {SETTINGS[key].limits}{quoted}. Correct it, or {unset}."
            yield Fault(key, line_of(key), said)
