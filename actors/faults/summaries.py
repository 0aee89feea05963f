"""A tool's own last word on a run, and the part of a log that is about what failed."""

import re
from typing import Literal

from ..patterns import any_of

Summary = Literal[
    "passed",
    "partly passed",  # One package or suite did. Others may have failed on other lines.
    "built",
    "installed",
]

_COUNTS = (
    r"[ \t=]*(?:(?:[\w ]{1,20}:|Tests|Test Files|Errors|[Aa]ll|Summary.*:) +)?(?:\d+ [a-z]+, )*"
)

_FAILED = any_of(
    rf"{_COUNTS}[1-9]\d* (?:tests? )?(?:fail|failed|failing|failures?|errors?)\b",
    r"FAIL(?:ED)?\b|--- FAIL|test result: FAILED|(?:\[\w+\] )?BUILD FAIL",
    r"Found [1-9]\d* error|✖ \d+ problems? \([1-9]|[#ℹ] fail [1-9]",
    r"g?make(?:\[\d+\])?: \*\*\*|npm (?:ERR!|error)|\s*ELIFECYCLE",
)
_PASSED = any_of(
    rf"(?P<passed>{_COUNTS}[1-9]\d* (?:tests? )?(?:pass|passed|passing|successful)\b"
    r"|\d+ (?:examples?|tests?|runs?), (?:\d+ assertions?, )?0 failures|[#ℹ] fail 0"
    r"|OK(?: \(.*\))?$|All (?:\w+ )?(?:checks|tests) passed|100% tests passed"
    r"|Success: no issues|(?:Found )?0 (?:errors|issues)\b|All matched files use"
    r"|\d+ files? already formatted|(?:\[INFO\] )?BUILD SUCCESS"
    r"|Passed! |.*, no offenses detected)",
    r"(?P<partly>ok\s+\S+\s+(?:[\d.]+s|\(cached\))|test result: ok\.)",
    r"(?P<built>\s*(?:Finished .* target\(s\)|✓ built in|(?:✓ )?Compiled successfully))",
    r"(?P<installed>Successfully installed|(?:added|Installed|Audited) \d+ package|up to date)",
)
_SUMMARIES: dict[str | None, Summary] = {
    "passed": "passed",
    "partly": "partly passed",
    "built": "built",
    "installed": "installed",
}

# Where a test runner begins to report its failures. A heading is surer than a test's verdict.
_REPORT_STARTS = [
    any_of(
        r"=+ (?:FAILURES|ERRORS) =+$",
        r"(?:FAIL|ERROR): \w+ \(\S+\)",
        r"[Ff]ailures:$|\s+\d+ failing$|✖ failing tests:",
    ),
    re.compile(r"\s*(?:FAIL(?:ED)?:? +[^\s(]|--- FAIL|not ok \d|[●✗✖] (?!Console|\d+ problem))"),
]
_PASSED_TEST = re.compile(r"\s*(?:--- PASS|ok\b|PASS\b|✓|✔)|.*(?:\.\.\. ?ok| PASSED\b.*)$")
_FAILED_TEST = (" FAILED", " FAIL")
_NOTHING_RAN = re.compile(
    r"[\s=]*(?:\d+ (?:skipped|deselected),? )+in |[\s=]*[Nn]o tests (?:ran|found)"
)
_CAPTURED = re.compile(r"-+ Captured \w+ \w+ -+$|\s*(?:● Console$|console\.\w+$|PASS\b)")
_NEXT_REPORT = re.compile(r"[_=]{3,} .* [_=]{3,}$|\s*(?:● (?!Console)|FAIL\b)")


def says_failed(lines: list[str]) -> bool:
    return any(map(_FAILED.match, lines))


def says_some_passed(lines: list[str]) -> bool:
    return any(_FAILED.match(line) and re.search(r"\b[1-9]\d* passed", line) for line in lines)


def says_nothing_ran(last_line: str) -> bool:
    return bool(_NOTHING_RAN.match(last_line))


def last_pass(lines: list[str]) -> tuple[Summary, int] | None:
    """The last summary of a run that passed, and the position of its line."""
    for at in reversed(range(len(lines))):
        if (found := _PASSED.match(lines[at])) and not _FAILED.match(lines[at]):
            return _SUMMARIES[found.lastgroup], at
    return None


def about_the_failure(lines: list[str]) -> list[str]:
    """Leave out what tests that passed have printed: they provoke errors on purpose."""
    for start in _REPORT_STARTS:
        for at, line in enumerate(lines):
            if start.match(line):
                return _without_captured(lines[_start_of_test(lines, at) :])
    failed = next((at for at, line in enumerate(lines) if line.endswith(_FAILED_TEST)), 0)
    if passed_tests := [at for at in range(failed) if _PASSED_TEST.match(lines[at])]:
        return lines[passed_tests[-1] + 1 :]
    passed = last_pass(lines)
    return lines[passed[1] + 1 :] if passed and not says_failed(lines[: passed[1]]) else lines


def _start_of_test(lines: list[str], verdict: int) -> int:
    """Go, and TAP in its comments, give a test's verdict after its output."""
    start = verdict
    for at in reversed(range(verdict)):
        if _PASSED_TEST.match(lines[at]):
            break
        if lines[at].startswith("=== RUN"):
            return at
        if lines[at].startswith("#") and start == at + 1:
            start = at
    return start


def _without_captured(lines: list[str]) -> list[str]:
    kept: list[str] = []
    capturing = False
    for line in lines:
        capturing = not _NEXT_REPORT.match(line) if capturing else bool(_CAPTURED.match(line))
        if not capturing:
            kept.append(line)
    return kept
