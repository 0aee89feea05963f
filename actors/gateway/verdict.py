"""How a command line ended: by its exit code where that tells, and by its output where not."""

import re
from collections.abc import Sequence

from ...protocol.events import Fault, Ran, Verdict
from ..faults import summaries
from ..faults.log import lines_of
from ..faults.signature import fault_in
from ..shell.parts import Part, parts_of
from ..shell.vocabulary import CHECKS, PRINTERS, SOURCE_FILE, TASK_RUNNERS

_STOPPED_FROM_OUTSIDE = {-2, -9, -15, 124, 130, 137, 143}
_SELECTIVE_FILTERS = {"grep", "egrep", "rg", "head", "sed", "awk"}
_ECHOED_CODE = re.compile(r"echo (?P<before>.*?)(?P<code>\$\?|\$\{PIPESTATUS\[0\]\})(?P<after>.*)")
_MANIFEST = re.compile(r"\.(?:toml|ya?ml|cfg|ini|mod)$|(?:package|config)\.json$|requirements")

Numbered = Sequence[tuple[int, Part]]


def judge(ran: Ran) -> Verdict:
    if ran.cut_short:
        return Verdict(outcome="unknown" if ran.cut_short == "background" else "completed")
    if ran.exit_code in _STOPPED_FROM_OUTSIDE or ran.output.endswith(("KeyboardInterrupt", "^C")):
        return Verdict(outcome="completed")
    parts = list(enumerate(parts_of(ran.command)))
    work = [(at, part) for at, part in parts if part.call.purpose != "look"]
    code, exposed = _exit_code(ran, parts)
    if not work:
        return _judge_look(ran, parts, code)
    if code == 0 and all(at in exposed for at, _ in work):
        if summaries.says_nothing_ran(ran.output.rpartition("\n")[2]):
            return Verdict(outcome="unknown")
        return Verdict(outcome="success", passed=tuple(exposed))
    lines = lines_of(ran.output)
    if code and (any(at in exposed for at, _ in work) or not parts[0][1].readable):
        return _failure(fault_in(lines), lines, parts, work)
    return _judge_by_output(lines, parts, work, exposed if code == 0 else [])


def _exit_code(ran: Ran, parts: Numbered) -> tuple[int | None, list[int]]:
    """The code, and the parts that it speaks for. `cmd; echo "exit $?"` prints the real one."""
    last = " ".join(parts[-1][1].words) if len(parts) > 1 else ""
    if (echo := _ECHOED_CODE.fullmatch(last)) and "||" not in ran.command:
        printed = rf"(?:^|\n){re.escape(echo['before'])}(\d{{1,3}}){re.escape(echo['after'])}$"
        line = ran.command.rpartition("echo")[0].rstrip()
        if (found := re.search(printed, ran.output)) and not line.endswith("&"):
            before = list(enumerate(parts_of(line)))
            first_stage = [at for at, part in before if not part.piped][-1:]
            return int(found[1]), _exposed(before) if echo["code"] == "$?" else first_stage
    return ran.exit_code, _exposed(parts)


def _exposed(parts: Numbered) -> list[int]:
    return [at for at, part in parts if part.exposed]


def _judge_look(ran: Ran, parts: Numbered, code: int | None) -> Verdict:
    """Finding nothing is an answer. It is a failure only if the tool itself could not work."""
    if code and parts:
        lines = lines_of(ran.output)
        fault = fault_in(lines[:3])  # Later lines may be what it found.
        is_the_tools = fault and re.match(r"\S+: |Cannot |Unable ", fault.line)
        if fault and is_the_tools and not _found_nothing(fault):
            return _failure(fault, lines, parts, parts)
    return Verdict(outcome="completed", passed=tuple(_exposed(parts)) if code == 0 else ())


def _found_nothing(fault: Fault) -> bool:
    absent = r"(?i)no such file|(?:is|not) a directory|no matches found|: no \S+ in \("
    return fault.kind == "refused" or bool(re.search(absent, fault.line))


def _judge_by_output(
    lines: list[str], parts: Numbered, work: Numbered, passed: list[int]
) -> Verdict:
    unknown = Verdict(outcome="unknown", passed=tuple(passed))
    hidden = [(at, part) for at, part in work if at not in passed]
    if parts[-1][1].words == ("echo", *lines[-1].split()):  # `; echo done` is not the tool's word.
        lines = lines[:-1]
    fault = None if _prints_other_files(parts) else fault_in(lines, surely_failed=False)
    summary = None if fault else summaries.last_pass(lines)
    if fault or summaries.says_failed(lines):
        return _failure(fault or fault_in(lines), lines, parts, hidden)
    at, last = hidden[-1]
    if summary and _speaks_for(summary[0], last, parts):
        return Verdict(outcome="success", passed=tuple(sorted([*passed, at])))
    return unknown


def _prints_other_files(parts: Numbered) -> bool:
    """An error that `cat` prints from some log is not this line's own."""
    written = {path for _, part in parts for _, path in part.redirects}
    written.update(w for _, part in parts if part.call.program == "tee" for w in part.words)
    return any(
        part.call.program in PRINTERS
        and not (part.piped or part.redirects or part.edits_in_place)
        and not written.intersection(part.words)
        and not (SOURCE_FILE.search(part.words[-1]) or _MANIFEST.search(part.words[-1]))
        for _, part in parts
    )


def _speaks_for(summary: summaries.Summary, part: Part, parts: Numbered) -> bool:
    filters = {other.call.program for _, other in parts if other.piped}
    match summary:
        case "passed":
            # A task may run several tools, and a filter may show only one's summary.
            several = part.call.program in TASK_RUNNERS and part.call.purpose != "test"
            several |= sum(other.call.purpose in CHECKS for _, other in parts) > 1
            return part.call.purpose != "setup" and not (several and filters & _SELECTIVE_FILTERS)
        case "partly passed":
            return not filters & _SELECTIVE_FILTERS
        case "built":
            return part.call.purpose in ("build", "check", "lint")
        case "installed":
            return part.call.purpose == "setup"


def _failure(fault: Fault | None, lines: list[str], parts: Numbered, work: Numbered) -> Verdict:
    looks = {part.call.program for _, part in parts if part.call.purpose == "look"}
    if fault and _found_nothing(fault) and looks.intersection(fault.line.split(": ")[:3]):
        return Verdict(outcome="completed")
    suspects = _blame(fault, lines, work) if len(work) > 1 else work
    first, blamed = suspects[0]
    passed = [
        at for at, part in parts[:first] if part.exposed and part.statement == blamed.statement
    ]
    numbers = tuple(at for at, _ in suspects)
    return Verdict(outcome="failure", fault=fault, passed=tuple(passed), suspects=numbers)


def _blame(fault: Fault | None, lines: list[str], work: Numbered) -> Numbered:
    """The part that the output names: in the fault's line, or else last."""
    for line in (fault.line if fault else "", *reversed(lines[-200:])):
        words = set(re.findall(r"[\w+-]+(?:\.\w+)*", line))
        named = [(at, part) for at, part in work if words & _names(part)]
        if len(named) == 1 and (
            named[0][1].call.purpose != "setup" or (fault and line in fault.line)
        ):
            return named
        if re.search(r"\b(?:passed|ok)\b", line) and not summaries.says_failed([line]):
            break  # What came before is about a part that passed.
    return [(at, part) for at, part in work if part.call.purpose != "setup"] or work


def _names(part: Part) -> set[str]:
    call = part.call
    names = {call.program, *call.goals[:1], *(word.rpartition("/")[2] for word in call.lead[:1])}
    return names | {"tests", "FAILED"} if call.purpose == "test" else names
