"""What the words of a fault's statement say about it."""

import re

from ...protocol.events import FaultKind
from ..patterns import any_of, words
from ..shell.vocabulary import CHECKS, PROGRAMS

# A runner that only passes on that something under it failed.
_ECHO = any_of(
    r"non-?zero (?:exit|code|status)|exit(?:ed)? (?:with )?(?:code|status)|exited (?:with|\(\d)",
    r"^command (?:failed|'.*' (?:failed|died))|subprocess-exited|child returned status",
    r"^\W*(?:task|recipe|script|job|step|stage)\b.*\bfailed\W*$|failed (?:to run|for) task",
    r"^g?make: \[.*\] \w+|not remade|ELIFECYCLE|lifecycle script|\bERR_PNPM_RECURSIVE",
    r"could not compile|aborting due to|^compilation terminated|^test result|to rerun pass",
    r"^ld returned|linker command failed|linking with .* failed",
    r"failed to push some|is not recoverable|failure status due",
    r"for more information|a complete log|\[help \d\]|^try .*--help",
    r"while (?:importing|loading) (?:test module|conftest)|failed to import test",
    r"during (?:collection|handling of)|the direct cause",
    flags=re.IGNORECASE,
)
_EMPTY_WORDS = words("""
    a an the of in to on at with and some all one more there were was is has have be see above below
    error errors err failed failing fail failure failures fatal exception problem problems warning
    warnings found passed passing total skipped test tests suite suites file files check checks
    checked source build command run ran running job step task process script lint compilation code
    status output log logs details occurred generated unknown something went wrong s ms seconds make
    what for npm aborted aborting exiting runtimeerror finished completed done""")

_NAME = r"""["'`‘]?([^\s"'`’:]+)["'`’]?"""
_MISSING_TOOL = any_of(
    rf"command not found: {_NAME}$",
    rf"^(?:\S+: )?(?:exec: )?{_NAME}: (?:[Cc]ommand )?not found$",
    rf"^(?:g?make|env|xargs): {_NAME}: No such file",
    rf"(?<!\S){_NAME}(?:: executable file not found| is not recognized as)",
    rf"(?:spawn(?:Sync)?|Failed to spawn:) {_NAME}(?: ENOENT|$)",
    rf"\bCommand {_NAME} not found",
    # A package of Node's is a module and a tool in one.
    r"Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)(?:/bin/\S+)?'",
    r"Cannot find module '\S*/node_modules/(?:\.bin/([\w.-]+)|([\w.-]+)/bin/\S+)'",
)
_MISSING_MODULE = re.compile(rf"No module named {_NAME}")
_PACKAGE = r"""["'`]?([\w@][\w@/.+-]*)"""
_MISSING_OTHER = any_of(
    rf"(?:Cannot find (?:module|package)|Can't (?:locate|resolve)|resolve import) {_PACKAGE}",
    rf"(?:cannot load such file --|module provides package|can't find crate for) {_PACKAGE}",
    rf"(?:cannot find -l|loading shared libraries: ){_PACKAGE}",
    rf"[Pp]ackage {_PACKAGE} (?:does|was) not",
    r"(?<![\w/.+-])([\w/.+-]+\.h(?:pp)?)(?:: No such file|' file not found)",
)
_REFUSED = any_of(
    r"permission denied|operation not permitted|read-only file system|sandbox",
    r"\bE(?:ACCES|PERM|ROFS)\b",
    flags=re.IGNORECASE,
)
_SETUP = any_of(
    r"not (?:set|installed|running|a git|found\b(?! in (?:this )?scope))|missing script|no rule to",
    r"no such (?:file|table|column|option|command)|relation .* does not exist|migrat",
    r"out of (?:date|sync)|please (?:set|run)",
    r"could not (?:connect|find|open|read)|can't open file|refused|already in use",
    r"unbound variable|environment|configur|certificate|lock ?file|\bversion\b|codec can't",
    r"(?:unknown|unrecognized|invalid|illegal) (?:sub)?(?:command|option|flag|argument|choice)",
    r"(?-i:\bE(?:NOENT|CONN\w+|ADDRINUSE|RESOLVE)\b|KeyError: '[A-Z_\d]+')",
    flags=re.IGNORECASE,
)
# Messages with no subject, so that only the place tells two of them apart.
_VAGUE = any_of(
    r"^(?:assert(?:ion(?:error)?|\b).{0,12}|assert \S+ \S+ \S+|\w+(?:Error|Exception))$",
    r"^.{0,20} (?:!=+ .{0,8}|is not (?:true|false|None))$",
    r"NoneType'? object is not|non-iterable NoneType|nil pointer|on a `None` value",
    r"by zero|index out of (?:range|bounds)|recursion depth|call stack size",
    r"invalid syntax|assignment to constant|^(?:\[Errno \d+\] )?Connection refused$",
    flags=re.IGNORECASE,
)


def is_only_an_echo(message: str) -> bool:
    said = re.findall(r"[^\W\d_]+", message.lower())
    return "assert" not in said and (_EMPTY_WORDS.issuperset(said) or bool(_ECHO.search(message)))


def missing_tool(message: str) -> str:
    """The name of the tool, however a shell or a runtime words its absence."""
    if found := _MISSING_TOOL.search(message):
        name = found[found.lastindex or 0]
        return name if name.startswith("@") else name.rpartition("/")[2]
    module = _MISSING_MODULE.search(message)
    return module[1] if module and PROGRAMS.get(module[1]) in CHECKS else ""


def closed_port(message: str) -> str:
    """The port of a service that is not there. Each client words this in its own way."""
    if not re.search(
        r"(?i)connection refused|ECONNREFUSED|(?:failed to|couldn't) connect", message
    ):
        return ""
    found = re.search(r"(?:\bport[ =]|[\w\]]:|', )(\d{2,5})\b", message)
    return found[1] if found else ""


def missing_dependency(message: str) -> str:
    found = _MISSING_MODULE.search(message) or _MISSING_OTHER.search(message)
    return found[found.lastindex or 0] if found else ""


def kind_of(line: str) -> FaultKind:
    if missing_dependency(line) or re.search(r": (?:command )?not found", line):
        return "missing"
    if _REFUSED.search(line):
        return "refused"
    return "setup" if _SETUP.search(line) else "code"


def is_vague(message: str) -> bool:
    return bool(_VAGUE.search(message))
