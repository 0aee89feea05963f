"""TOML that a person wrote. Left to itself, tomllib raises three errors and can take hours."""

import re
import tomllib
from typing import Any

_MOST_PARTS = 32
# Time and memory grow with the square of a dotted key: 60 KB of one take gigabytes.
_LONG_KEY = rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_MOST_PARTS}}}"""


class BeyondLimits(ValueError):
    """It may well be TOML. The message is a clause that says what is too much."""


def read_toml(text: str) -> dict[str, Any]:
    """Raises TOMLDecodeError or BeyondLimits."""
    if text.count(".") >= _MOST_PARTS and re.search(_LONG_KEY, text):
        raise BeyondLimits(f"a dotted name has more than {_MOST_PARTS} parts")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise BeyondLimits("it is nested too deeply") from None
    except tomllib.TOMLDecodeError:
        raise
    except ValueError:
        raise BeyondLimits("a number has too many digits") from None
