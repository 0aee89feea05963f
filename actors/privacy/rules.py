"""Patterns of secrets: the exported catalogue of known token formats, and rules by context."""

import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import msgspec

from ...protocol.errors import HardwonError

_CATALOGUE = Path(__file__).with_name("catalogue.json")


class _Entry(msgspec.Struct):
    pattern: str
    keywords: list[str]
    group: int


class _Catalogue(msgspec.Struct):
    rules: list[_Entry]


class Rule(msgspec.Struct, frozen=True):
    pattern: str
    keywords: list[str]  # It runs only on text that holds one, in any case; with none, always.
    accepts: Callable[[str], bool]
    group: int = 0  # Which holds the secret. With 0, the first that matched, or else all of it.


def _looks_random(secret: str) -> bool:
    shares = [number / len(secret) for number in Counter(secret).values()]
    return -sum(share * math.log2(share) for share in shares) >= 3


def _is_literal(secret: str) -> bool:
    """Is it a value, rather than a way to get one or a mark in its place?"""
    stands_in = secret.startswith(("$", "{{", "<", "[redacted]", "***", "os.env", "process.env"))
    return not stands_in and secret.lower() not in ("true", "false", "none", "null", "0", "1")


def _is_no_word(secret: str) -> bool:
    """After a colon, or in a sentence, a plain word is more likely prose or a type."""
    return _is_literal(secret) and not secret.replace("_", "").replace(".", "").isalpha()


_NAMES = ["pass", "pwd", "secret", "token", "key", "credential", "auth"]
_NAME = (
    r"(?:(?i:pass(?:word|wd|phrase)|[_.-](?:pass|pwd|auth)|secret|token|credentials?"
    r"|(?:api|access|secret|private|auth|signing|encryption|master|license|account)[_.-]?key"
    r"|key_base)|_KEY)"
)
_QUOTED = r"""\\?"([^"\n\\]{3,})\\?"|'([^'\n]{3,})\'"""
_VALUE = rf"""(?:{_QUOTED}|([^\s"'`&;|(),]+)(?:[\s"'`&;|),]|$))"""

_BY_CONTEXT = [
    Rule(r"""://[^\s/:@"']*:([^\s/"']+)@""", ["://"], _is_literal),
    Rule(r"""https?://([\w-]{20,})@""", ["://"], _is_literal),
    Rule(
        r"""(?i)(?:authorization["']?\s*[:=]\s*["']?(?:\w+ +)?|\bbearer +)([\w.~+/=-]{8,})""",
        ["authorization", "bearer"],
        lambda secret: _is_no_word(secret) or not secret[1:].islower(),
    ),
    Rule(r"""(?i)\bcookie: *([^\n"']*=[^\n"']+)""", ["cookie:"], _is_literal),
    Rule(rf"{_NAME}={_VALUE}", _NAMES, _is_literal),
    Rule(rf"""{_NAME}\\?["']? *(?:=>?|:=?) *(?:{_QUOTED})""", _NAMES, _is_literal),
    Rule(
        rf"""{_NAME}["']?(?: *: *| += +)([^\s"'`(),;\[]{{6,}})(?:[\s,;]|$)""", _NAMES, _is_no_word
    ),
    Rule(r"(?im)pass(?:word|wd|phrase) *[:=] +([^\s(\[]{4,}) *$", ["pass"], _is_literal),
    Rule(
        rf"(?i)\b(?:password|passphrase|token|secret|api key) (?:is:? )?{_VALUE}",
        _NAMES,
        _is_no_word,
    ),
    Rule(rf"(?:--[\w-]*{_NAME}|_authToken|\bset \S*{_NAME}) +{_VALUE}", _NAMES, _is_literal),
    Rule(r"""\bcurl\b[^\n]* (?:-u|--user) *["']?[^\s:]+:([^\s"']+)""", ["curl"], _is_literal),
    Rule(rf"\b(?:mysql|mariadb)\w* (?:[^\n]* )?-p{_VALUE}", ["mysql", "mariadb"], _is_literal),
    Rule(rf"\b(?:sshpass|login\b[^\n]*|mongo\w*\b[^\n]*) -p +{_VALUE}", [" -p"], _is_literal),
    Rule(rf"\bredis-cli\b[^\n]* -a +{_VALUE}", ["redis-cli"], _is_literal),
    Rule(rf"(?i)\bidentified by {_VALUE}", ["identified by"], _is_literal),
    # A key, also one whose first or last line was cut off.
    Rule(
        r"(?s)-----BEGIN[A-Z ]* PRIVATE KEY[A-Z ]*-----(.+?)(?:-----END|\z)", ["private key"], bool
    ),
    Rule(
        r"(?m)^[ \t+-]*([A-Za-z0-9+/]{60,76}={0,2})$",
        [],
        lambda line: not line.islower() and line.count("/") < 5 and _looks_random(line),
    ),
]


def load_rules() -> list[Rule]:
    try:
        catalogue = msgspec.json.decode(_CATALOGUE.read_bytes(), type=_Catalogue)
    except FileNotFoundError:
        raise HardwonError(f"{_CATALOGUE} is missing. Install Hardwon again.") from None
    known = [Rule(e.pattern, e.keywords, _looks_random, e.group) for e in catalogue.rules]
    return known + _BY_CONTEXT
