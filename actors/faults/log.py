"""A command's output as lines, without what a runner put in front of them."""

import re

from ..patterns import words

_TIME = r"(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| [AP]M)?"
_PREFIXES = (
    rf"\[?{_TIME}\]?(?: \d+(?= [A-Z]{{4}}))?",  # A time, and a process id before a log level.
    r"\[(?!(?i:err|fatal|warn|info|debug|notice|trace|fail|cause))[\w@/:.-]{1,40}\]",  # [web]
    r"[a-zA-Z][\w.-]{1,60} +\|",  # db-1  |
    r"(?!ERROR|WARN|INFO)[@a-zA-Z][\w@/-]{0,60}:[a-z][\w:-]{0,30}:",  # web:build:
    r"[a-z][\w-]{0,30}/[\w/-]{1,40} [a-z][\w:-]{0,30}:",  # packages/web build:
    r"#\d+ \d+\.\d+",  # A step of an image's build.
)
_PREFIX = re.compile(rf"(?m)^(?:(?:{'|'.join(_PREFIXES)})(?: |$))+")

# A line that states a fault in words holds one of these. Looking for them first keeps the
# patterns off nearly all the lines of a long log.
_SIGNS = {"no "} | words("""
    error err! exception fail fatal panic not n't unable unknown unrecognized unsupported undefined
    unbound unresolved invalid illegal missing denied refused rejected conflict expect assert
    require must already bad timed abort fault killed date sync stale pending need
    inconsistent please format style diff *** 错误 失败 无法 找不到""")
_LONGEST_LINE = 600


def lines_of(output: str) -> list[str]:
    return [line[:_LONGEST_LINE].rstrip() for line in _PREFIX.sub("", output).split("\n")]


def troubled(lines: list[str]) -> list[int]:
    """The positions of the lines that may state a fault."""
    text = "\n".join(lines).lower()
    starts: set[int] = set()
    for sign in _SIGNS:
        at = text.find(sign)
        while at >= 0:
            starts.add(text.rfind("\n", 0, at) + 1)
            end = text.find("\n", at)
            at = text.find(sign, end) if end >= 0 else -1
    positions: list[int] = []
    position = counted = 0
    for start in sorted(starts):
        position += text.count("\n", counted, start)
        counted = start
        positions.append(position)
    return positions
