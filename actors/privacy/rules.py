"""Patterns of secrets: the exported catalogue of known token formats, and rules by context."""

import math
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import msgspec

from ...protocol.errors import HardwonError
from ..patterns import any_of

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


_NO_SECRET = any_of(
    r"""^"?(?:\$|\{\{|<|\[redacted\]|\*\*\*|os\.|process\.env)""",  # A way to get one, or a mark.
    r"""^["']?(?:(?i:true|false|none|null)|[01]|)["']?$""",
    r"^[=^~><]*v?\d+(?:\.[\dx*]+)+\S{0,12}$|^\d+:\d+$",  # A version, or two ports.
    r"""^["']?(?:~|\.\.?)?/[\w./-]*\.\w{2,5}["']?$""",  # A file.
)


def _is_literal(secret: str) -> bool:
    return not _NO_SECRET.search(secret)


def _is_no_word(secret: str) -> bool:
    """After a colon, or in a sentence, a plain word is more likely prose or a type."""
    return _is_literal(secret) and not secret.replace("_", "").replace(".", "").isalpha()


_NAMES = ["pass", "pw", "secret", "token", "key", "credential", "auth", "_pat"]
_KEY = r"(?:api|access|secret|private|auth|signing|encryption|master|license|account)[_.-]?key"
# How the name of a secret ends, in any style, and the whole name of one in the environment.
_NAME = rf"(?i:pass(?:word|wd|phrase)|[_.-](?:pass|pwd?)|_auth|secret|token|{_KEY}|key_base)"
_VARIABLE = (
    r"\b(?:[A-Z\d_]*(?:PASS(?:WORD|WD|PHRASE)?|SECRET|TOKEN|CREDENTIALS?|API_?KEY|_(?:PWD?|PAT|AUTH))"
    r"|PW|[A-Z\d_]*(?:ACCESS|PRIVATE|MASTER|SIGNING|ENCRYPTION)_KEY)(?:_[A-Z\d]+)*"
)
_QUOTED = r"""\\?"([^"\n\\]{3,})\\?"|'([^'\n]{3,})'"""
_VALUE = rf"""(?:{_QUOTED}|([^\s"'`&;|(),]+)(?:[\s"'`&;|),]|$))"""
_SHELL_WORD = r"""((?:'[^'\n]*'|"[^"\n]*"|[^\s"'`&;|=])(?:\\.|&[^&\s]|[^\s"'`&;|])*)"""
_BARE = r"""([^\s"'`(),;\[]{6,})(?:[\s,;"']|$)"""


def _option(programs: str, option: str) -> Rule:
    """The value of an option that takes a password for these programs, and not for others."""
    program = rf"(?:^|[\n;&|(]\s*|(?:sudo|exec \S+) )(?:\w+=\S* )*(?:{programs})\b"
    keywords = [program.split()[-1] for program in programs.split("|")]
    return Rule(rf"{program}(?:\\\n|[^\n;&|])*?\s{option}{_VALUE}", keywords, _is_literal)


_BY_CONTEXT = [
    # In a URL or a header.
    Rule(
        r"""://[^\s/:@"']*:([^\s"']+)@""",
        ["://"],
        lambda s: _is_literal(s) and not re.match(r"\d+/", s),
    ),
    Rule(r"""https?://([\w-]{20,})@""", ["://"], _is_literal),
    Rule(r"(?i)[?&](?:key|sig|signature)=([\w%.~+/=-]{12,})", ["key=", "sig"], _is_no_word),
    Rule(
        r"""(?i)(?:authorization["']?\s*[:=]\s*["']?(?:\w+ +)?|\bbearer +)([\w.~+/=-]{8,})""",
        ["authorization", "bearer"],
        lambda secret: _is_no_word(secret) or not secret[1:].islower(),
    ),
    Rule(r"""(?i)\bcookie: *([^\n"']*=[^\n"']+)""", ["cookie:"], _is_literal),
    # Given to a name.
    Rule(rf"{_VARIABLE}={_SHELL_WORD}", _NAMES, _is_literal),
    Rule(rf"_KEY(?:_[A-Z\d]+)*={_SHELL_WORD}", ["_key"], _is_no_word),
    Rule(rf"{_NAME}={_VALUE}", _NAMES, lambda secret: secret[0] != "=" and _is_literal(secret)),
    Rule(
        rf"""(?:{_NAME}|{_VARIABLE})\\?["']?\]?(?:: \w+)? *(?:=>?|:=?) *(?:{_QUOTED})""",
        _NAMES,
        _is_literal,
    ),
    Rule(rf"""(?:{_NAME}|{_VARIABLE})["']?(?: *: *| += +){_BARE}""", _NAMES, _is_no_word),
    Rule(r"(?im)pass(?:word|wd|phrase) *[:=] +([^\s(\[]{4,}) *$", ["pass"], _is_literal),
    Rule(rf"""\(["']{_VARIABLE}["'], *(?:{_QUOTED})""", _NAMES, _is_literal),
    Rule(rf"(?:ENV|name:) {_VARIABLE}\s+(?:value: )?{_VALUE}", _NAMES, _is_no_word),
    Rule(rf"<\w*{_NAME}>([^<\n]+)</", _NAMES, _is_literal),
    Rule(
        rf"(?i)\b(?:pass(?:word|phrase)(?: is:?)?|(?:token|secret|key) is:?) {_VALUE}",
        _NAMES,
        _is_no_word,
    ),
    Rule(
        r"(?:密码|口令|密钥|令牌) *(?:是|为|:|：|=) *([!-~]{4,})",
        ["密码", "口令", "密钥", "令牌"],
        _is_literal,
    ),
    Rule(rf"(?i)\bidentified by {_VALUE}", ["identified by"], _is_literal),
    # Given to a program.
    Rule(
        rf"(?:--[\w-]*{_NAME}|-\w+pass|_authToken|\bset \S*{_NAME}) +{_VALUE}", _NAMES, _is_literal
    ),
    Rule(rf"\bpass:{_VALUE}", ["pass:"], _is_no_word),
    Rule(rf"\becho +{_VALUE}[ |]*(?:sudo -S|[^\n;&|]*-stdin)", ["sudo -s", "-stdin"], _is_literal),
    _option("curl", r"""(?:-[a-zA-Z]*u|--user) *["']?[^\s:]+:"""),
    _option("mysql|mysqldump|mariadb", "-p"),
    _option("sshpass|docker login|podman login|mongosh", "-p +"),
    _option("sqlcmd", "-P +"),
    _option("redis-cli", "-a +"),
    _option("gh secret", "(?:-b|--body) +"),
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
