"""Find the line of a log that states the fault."""

import re
from enum import IntEnum
from typing import NamedTuple

from ..shell.vocabulary import INTERPRETERS, MANAGERS, PROGRAMS, TASK_RUNNERS
from . import forms
from .log import troubled
from .wording import is_only_an_echo, is_vague, kind_of


class Rank(IntEnum):
    """How surely a line states why the command failed."""

    COMPLAINT = 1  # It only has a word of trouble in it.
    ERROR = 2  # It is labelled as an error.
    DIAGNOSIS = 3  # It comes with a place or a code, or from the shell.
    EXCEPTION = 4


class Statement(NamedTuple):
    rank: Rank
    at: int
    line: str  # For a reader.
    message: str  # Without its label and its place.


_MOST_LINES_READ = 400
_SHORT_LOG = 12  # Lines.


def find_statement(lines: list[str]) -> Statement | None:
    positions = sorted({*troubled(lines), *_placed(lines)})
    if len(positions) > _MOST_LINES_READ:
        positions = positions[: _MOST_LINES_READ // 2] + positions[-_MOST_LINES_READ // 2 :]
    found = [statement for at in positions if (statement := _read(lines, at))]
    found = [each for each in _root_causes(lines, found) if not is_only_an_echo(each.message)]
    # Of equals, take what is wrong with the set-up: it comes back, and it has a repeatable fix.
    return max(found, key=lambda s: (s.rank, kind_of(s.line) != "code", -s.at), default=None)


def last_words(lines: list[str]) -> Statement | None:
    """A command that fails with a sentence or two has said why, in whatever words."""
    said = [
        Statement(Rank.COMPLAINT, at, line.strip(), line.strip())
        for at, line in enumerate(lines[:_SHORT_LOG])
        if line.strip() and not forms.ASIDE.search(line) and not is_only_an_echo(line)
    ]
    if len(lines) > _SHORT_LOG or len(said) > 2:
        return None
    sentences = (s for s in said if forms.SENTENCE.match(s.line) and not _is_a_command(s.line))
    return next(sentences, None)


def _is_a_command(line: str) -> bool:
    """Task runners print each command that they run."""
    first = line.split()[0]
    return " -" in line or first in PROGRAMS or first in MANAGERS | TASK_RUNNERS | INTERPRETERS


def _placed(lines: list[str]) -> list[int]:
    """Compilers and linters need no word of trouble: a place or a rule's code says it."""
    return [
        at
        for at, line in enumerate(lines)
        if (":" in line and (forms.PLACE.match(line) or forms.EXCEPTION.match(line)))
        or forms.CODE.match(line)
    ]


def _read(lines: list[str], at: int) -> Statement | None:
    line = forms.TEST_NAME.sub("", lines[at])
    if forms.UNFORMATTED.search(line):
        return Statement(Rank.ERROR, at, line.strip(), line)
    if forms.ASIDE.search(line) or not (ranked := _rank(line, lines, at)):
        return None
    rank, said, message = ranked
    if line != lines[at]:  # A summary repeats the report, and may cut it short.
        rank = min(rank, Rank.ERROR)
    rest = _continuation(lines, at, message)
    return Statement(rank, at, " ".join([said.strip(), *rest]), " ".join([message, *rest]))


def _rank(line: str, lines: list[str], at: int) -> tuple[Rank, str, str] | None:
    """(rank, the words to show, the message)"""
    if found := forms.EXCEPTION.match(line) or forms.RUBY_EXCEPTION.match(line):
        return _rank_exception(found, lines, at)
    if line.startswith("E  ") and re.match(r"E\s+assert\b", line):
        return Rank.EXCEPTION, line[1:], line[1:].strip()
    if found := forms.PANIC.match(line):
        return Rank.EXCEPTION, line, line[found.end() :].strip()
    if at and lines[at - 1].strip() == "Caused by:":
        return Rank.EXCEPTION, line, line.strip()
    line = line.removeprefix("E  ")
    shell = forms.SHELL.match(line)
    place = shell or forms.PLACE.match(line)
    message = line[place.end() :] if place else line
    if label := forms.LABEL.match(message):
        message = f"{label['code'] or ''} {message[label.end() :]}".strip()
        sure = place or label["code"] or forms.CODE.match(message)
        return Rank.DIAGNOSIS if sure else Rank.ERROR, line, message
    if forms.CODE.match(message) or (place and _is_a_remark(message)):
        return Rank.DIAGNOSIS, line, message
    if not forms.TROUBLE.search(message):
        return None
    if speaker := forms.SPEAKER.match(message):
        return Rank.ERROR, line, f"{speaker[1]}: {message[speaker.end() :]}"
    sure = lines[at].startswith("E  ") or kind_of(message) == "missing"
    return Rank.ERROR if sure else Rank.COMPLAINT, line, message.strip()


def _is_a_remark(message: str) -> bool:
    """What follows a place is a frame of a stack, unless it is some words long."""
    return " " in message.strip() and not re.match(r"in \S+$|in [`']|In |\+0x", message)


def _rank_exception(found: re.Match[str], lines: list[str], at: int) -> tuple[Rank, str, str]:
    name, message = found.groupdict().get("class") or "", found["message"] or ""
    thrown = name != "Error" or any(map(forms.FRAME_BELOW.match, lines[at + 1 : at + 4]))
    # Runners report the same error with its class and without, so the class counts only where
    # the message says little.
    if len(message.split()) < 3 and name != "Error" and not message.startswith("assert"):
        message = f"{re.split(r'[.:]', name)[-1]}: {message}".strip(": ")
    return Rank.EXCEPTION if thrown else Rank.ERROR, found["said"], message


def _continuation(lines: list[str], at: int, message: str) -> list[str]:
    """The subject, where a tool puts it on a later line."""
    following = [line for line in lines[at + 1 : at + 8] if line.strip()]
    if message.startswith("code E"):
        texts = [forms.LABEL.sub("", line) for line in following if not forms.ASIDE.search(line)]
        return [text for text in texts if " " in text][:1]
    details = [
        line.removeprefix("E ").strip() for line in following[:5] if forms.DETAIL.match(line)
    ]
    if (
        forms.UNFINISHED.search(message)
        and following
        and not details
        and not re.match(r"\s*at ", following[0])
    ):
        return [following[0].removeprefix("E ").strip()]
    return [" ".join(detail.split()) for detail in details[:2]]


def _root_causes(lines: list[str], found: list[Statement]) -> list[Statement]:
    """Of a chain of exceptions, keep the one that the others follow from."""
    kept: list[Statement] = []
    for statement in found:
        before = next((each for each in reversed(kept) if each.rank == Rank.EXCEPTION), None)
        if before and statement.rank == Rank.EXCEPTION:
            between = "\n".join(lines[before.at + 1 : statement.at + 1])
            if "was the direct cause" in between and not is_vague(before.message):
                continue
            if re.search(r"the direct cause|During handling of|Caused by:|\[cause\]:", between):
                kept.remove(before)
        kept.append(statement)
    return kept
