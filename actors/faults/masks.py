"""Take out of a message all that differs from one occurrence of its fault to the next."""

import re

from ..patterns import any_of

_INCIDENTAL = any_of(
    # Who asked for the thing, and from where.
    r",? (?:needed|required|referenced|imported|requested) (?:by|from) .*",
    r" \((?:/[^()]*|unknown location)\)| \(@INC .*| (?:from|in) [\"'`]\S+\.[cm]?[jt]sx?[\"'`].*",
    r" at \S+ line \d+.*| in /\S+(?: on line |:)\d+|^.*?(?=Assertion [`']|undefined reference)",
    r"(?<=\]) +\S+ -> \S+",
    # What to try instead.
    r"[.;,]? \(?(?:[Dd]id you mean|Perhaps you|Maybe you)\b.*",
    # What one tool adds to a message that another prints bare.
    r"^\([\w.]+\) |\[Errno -?\d+\] |\[\*\] | Stop\.$| \[recovered.*\]|\]? \{$",
    "[\"'`‘’“”]",
)
_MASKS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=://)[^/\s@]*@|\?\S+=\S*", ""),  # A URL's user and query.
        (r"(?<![\w/.])(?:\.\.?/)+", ""),
        (r"/(?=(?:index|main|mod|__init__)\.\w+)", "∕"),  # Only its folder says which it is.
        # A whole folder is the checkout, under whatever name. A file keeps its own name.
        (r"\b(in|from|at|of|under) /(?:[^\s/:]+/)+[^\s/.:,)]*(?=[\s:,)]|\.?$)", r"\1 <folder>"),
        (r"(?:file://)?(?<![\w/:.@>-])(?:~|[A-Z]:)?[/\\](?:[^\s/\\:]+[/\\])*(?=[\w.@-])", ""),
        (r"\btmp[._-]?\w{6,}\b", "<temp>"),
        (r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-fA-F]+\b", "<id>"),
        (r"(?<![a-zA-Z\d])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b", "<id>"),
        (r"(?<=\d)T(?=\d)", " "),  # Between a date and its time.
        (r"(\.[a-z]{1,4}):\d+(?::\d+)?\b", r"\1"),  # A line and a column.
    )
]
# A number stays where it names something.
_NAMING = (
    r"(?i:\b(?:http|status|error|code|errno|returned|signal|version)\W{1,3})\d{1,4}\b(?![.\d])",
    r"\b[1-5]\d\d(?= [A-Z][a-z])|^\d{4}\b|(?<=: )\(\d+\)",  # 404 Not Found; curl: (22)
    r"(?:(?<=\w:)|(?<=port[ =])|(?<=\d, ))(?:[12]?\d{4}|443|80)\b(?![.:])",  # A fixed port.
    r"(?<![\d.:])\d+(?:\.\d+)+(?!\d|\.\d| ?(?:m?s|sec\w*|[kKMG]i?B)\b|Z)",  # A version.
)
_NUMBER = re.compile(rf"(?P<kept>{'|'.join(_NAMING)})|(?<![A-Za-z\d_.-])-?\d[\d.]*|(?<=\d[.-])\d+")
_COMPARISON = re.compile(r"(?i)\bassert|\bexpected\b.*\b(?:got|received|but|to)\b|\bwant\b| !==? ")


def mask(message: str) -> str:
    text = _INCIDENTAL.sub("", message)
    for pattern, replacement in _MASKS:
        text = pattern.sub(replacement, text)
    if "in use" in text:  # Which port is taken makes no difference to the cure.
        text = re.sub(r"\d+", "#", text)
    elif not _COMPARISON.search(text):
        text = _NUMBER.sub(lambda number: number["kept"] or "#", text)
    return " ".join(text.split()).rstrip(".")
