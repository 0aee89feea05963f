"""The forms that the lines of a log take, across languages and tools."""

import re

from ..patterns import any_of

# Lines that never state the fault, whatever words they hold.
ASIDE = any_of(
    # Warnings and advice.
    r"^\W*(?i:info|warn|warning|debug|trace|notice|note|hint|help|tip|deprecat\w+)\b",
    r"\b(?:warning|note|info|npm warn)\b(?::|  |\[| [A-Z]+\d)|\w+Warning:",
    r"^(?:ERROR: )?(?i:usage): ",
    # Frames of a stack, and the source that a tool quotes.
    r"^\s*(?:at |File \"|from \S+:\d|Traceback |>|\d* *[|│]|\d+ [+-] |-->|\+ )",
    r"^E?\s+(?:(?:raise|throw|except|catch|return|import|from|if|def|let|const|var)\b|\w+ = )",
    # The fields of an error object.
    r"^\s*(?:failureType|exitCode|code|name|type|operator|errno|syscall): ",
    r"^npm (?:ERR!|error) (?:path|syscall|errno|command|workspace|location|cwd|signal|To see| )",
    # A test's or a probe's name, with its verdict. A name is a place, not a fault.
    r"^\s*(?:[✓✔●✗✖×] |(?:not )?ok |PASS|FAIL\s|--- (?:PASS|FAIL)|=== RUN|# Subtest|[_=!]{3})",
    r"\.\.\. ?(?:ok|yes|no|skipped.*|FAIL|FAILED|ERROR)$|::\S+ (?:PASSED|FAILED|ERROR)\b",
    r"^(?:FAIL|ERROR): \w+ \(|^(?:FAILED|ERROR) \S+$|^-- |^checking ",
)

# The name in a line such as `FAILED tests/a.py::test_b - KeyError: 'c'`.
TEST_NAME = re.compile(r"^\s*(?:(?:FAILED|ERROR) \S+::\S+ -|(?:FAILED|FAIL|✗) [^\s:]+(?: -|:)) ")

_CLASS = (
    r"(?:[\w$]+(?:\.|::|\\))*(?:[A-Z]\w*)?(?:Error|Exception|Failure|Rejection)"
    r"|(?:[a-z_]\w*\.)+(?:[A-Z]\w*\.)?(?:[A-Z][a-z]\w+|\w*error)"
)
EXCEPTION = re.compile(
    r"[\s#]*(?:E\s+|Caused by: |Exception in thread \".*?\" |Uncaught |\[cause\]: |\[)?"
    rf"(?P<said>(?P<class>{_CLASS})(?: \[\w+\])?(?:: *(?P<message>.*))?)$"
)
RUBY_EXCEPTION = re.compile(r"\S+:\d+:in [`'].*?': (?P<said>(?P<message>.*) \([\w:]+\))$")
PANIC = any_of(
    r"panic: ",
    r"thread '.*?' (?:\(\d+\) )?panicked at (?:\S+:\d+:\d+:)?",
    r"(?:PHP )?Fatal error: +Uncaught ",
)
FRAME_BELOW = re.compile(r"[\s#]*(?:at |❯ |Require stack)")

_POSITION = r":\d+(?::\d+)?(?::| -)|\(\d+,\d+\):|:\[\d+,\d+\]|: (?:line )?\d+:|:\(\S+\):"
PLACE = re.compile(
    r"\s*(?:\[ERROR\] )?(?:[\w./+-]+: )?"
    rf"(?:[\w@./\\<>~+-]*[.\w>](?:{_POSITION})|\d+:\d+(?=\s+error)|\./\S+:\d+)\s*"
)
SHELL = re.compile(r"(?:(?:\S*/)?(?:ba|z|da)?sh|\(eval\))(?::\d+)?: (?:-c: )?(?:(?:line )?\d+: )?")
SPEAKER = re.compile(r"(?:\S*/)?([a-z][\w.+-]*)(?:\[\d+\])?: (?:\*\*\* )?(?=\S)")

_LABELS = (
    r"(?:(?:fatal|parse|runtime|syntax|CMake|PHP Parse) )?(?:error|fatal)"
    r"(?P<code>\[\w+\]| [A-Z]*\d+(?: \(\w+\))?)?(?: (?:near|at|on|in) .*?(?=: |:$))?(?::|\s\s| - )",
    r"\[(?:error|fatal)\]:?|npm (?:ERR!|error)|E:(?= )|错误[:：]",
    r"(?-i:error(?: \S+@\S+:|(?= [A-Z])))",
)
LABEL = re.compile(rf"(?i)^[\s✘×]*(?:[\w./+-]+(?: -m \w+)?: )*?(?:{'|'.join(_LABELS)})\s*")
CODE = re.compile(r"\s*(?:[A-Z]{1,4}\d{3,4}\b|ERR_\w+|! \[)|code E[A-Z\d]+$")

_TROUBLES = (
    r"can(?:no|')t|(?:could|does|did)(?: no|n')t|unable to|fail(?:s|ed)?|error|fatal",
    r"no such|no \w+ (?:named|found|to)|missing|is required|requires|must|expected|already",
    r"not (?:found|set|defined|installed|supported|permitted|allowed|available|running|a|in)",
    r"un(?:known|recognized|supported|defined|bound|resolved|expected)|invalid|illegal|bad",
    r"out of (?:date|sync)|outdated|stale|pending|needed|needs to|inconsistent|please (?:set|run)",
    r"denied|refused|rejected|conflict|timed out|segmentation fault",
)
TROUBLE = re.compile(
    rf"(?i)(?<![\w./=-])(?:{'|'.join(_TROUBLES)})(?![\w/=-]|\.\w)|\*\*\*|错误|失败|无法|找不到"
)

UNFORMATTED = any_of(
    r"^[Ww]ould reformat|Code style issues found|^Diff in(?= )",
    r"is not (?:properly |correctly )?formatted$|needs? (?:re)?formatting$",
)
# Four words or more that report neither progress nor a result.
SENTENCE = re.compile(r"(?![A-Za-z]+(?:ing|ed)\b|[\d\[]|Ran )(?:[^\s|]+ +){3,}\S*[^\W\d]\S*$")

# A message that goes on in the next line, and the lines that add to one.
UNFINISHED = re.compile(r"^(?:Error)?$|(?::|\|-)$|^\d+ (?:\w+ )?errors? for \S+$")
DETAIL = re.compile(
    r"(?i)\s*(?:E\s+)?(?:symbol|expected|received|actual|got|want|left|right)\b[\w ]{0,12}:\s*\S"
)
