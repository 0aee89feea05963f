"""Error signatures: the same for two logs of one fault, whatever else they hold."""

import re

from ...protocol.events import Fault
from ...protocol.text import digest, one_line
from . import forms, wording
from .masks import mask
from .statements import Rank, Statement, find_statement, last_words
from .summaries import about_the_failure, says_some_passed

_LONGEST_SHOWN = 300
_FRAME_AFTER = re.compile(
    r"[\s#]*(?:at (?:async )?|❯ )?(?!node:|panic|runtime\.|testing\.)(?:\S+[./])?([\w$<>]+) ?\("
)
_NO_SOURCE = re.compile(r"(?:E)?[\s^~]*$")


def fault_in(log: list[str], surely_failed: bool = True) -> Fault | None:
    lines = about_the_failure(log)
    statement = find_statement(lines) or (last_words(lines) if surely_failed else None)
    if not statement:
        return None
    fault = _sign(statement, lines)
    is_weak = statement.rank <= Rank.ERROR and fault.kind == "code"
    if is_weak and len(lines) == len(log) and says_some_passed(log):
        return None  # Nothing says whether a test that failed printed it, or one that passed.
    if not surely_failed and statement.rank == Rank.COMPLAINT:
        # Programs that do their job speak of errors too. One that cannot start does so last.
        return None if fault.kind == "code" or any(lines[statement.at + 1 :]) else fault
    return fault


def _sign(statement: Statement, lines: list[str]) -> Fault:
    line, message = one_line(statement.line, _LONGEST_SHOWN), statement.message
    if tool := wording.missing_tool(message):
        return Fault(key=digest("tool", tool), line=line, kind="missing", subject=tool)
    if port := wording.closed_port(message):
        return Fault(key=digest("port", port), line=line, kind="setup")
    if unformatted := forms.UNFORMATTED.search(message):  # Whichever files it is this time.
        return Fault(key=digest("format", unformatted[0].lower()), line=line, kind="code")
    vague = wording.is_vague(message)
    site = _site(lines, statement.at) if vague else ""
    return Fault(
        key=digest(mask(message), site),
        line=line,
        kind=wording.kind_of(line),
        subject=wording.missing_dependency(message),
        vague=vague and not site,
    )


def _site(lines: list[str], at: int) -> str:
    """The innermost frame: Python prints its code before the message, others its name after."""
    before = [line for line in lines[max(at - 12, 0) : at] if not _NO_SOURCE.match(line)]
    if before and re.match(r"(?:>|E)?\s{2,}(?!File \"|at )", before[-1]):
        return mask(before[-1].lstrip(">E "))
    frames = (_FRAME_AFTER.match(line) for line in lines[at + 1 : at + 8])
    return next((frame[1] for frame in frames if frame), "")
