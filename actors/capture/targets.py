"""Does one command's pass show that another's failure is over?"""

import re

from ...protocol.events import Fault
from ..shell import vocabulary as known
from ..shell.located import Located


def covers(later: Located, failed: Located, fault: Fault | None) -> bool:
    """Does `later` do all that `failed` was asked to do?"""
    if later.call.purpose == "look" and failed.call.purpose != "look":
        return False
    named = fault.line if fault else ""
    if any(not _is_named(each, named) for each in later.call.filters - failed.call.filters):
        return False
    if _same_program(later, failed):
        return _same_goals(later, failed) and _reaches(later, failed, fault)
    return _differ_by_a_wrapper(later, failed) or _is_another_runner(later, failed, fault)


def correction(later: Located, failed: Located, fault: Fault) -> str:
    """How `later` is called, if that differs in more than its files and what it prints."""
    if later.manner != failed.manner:
        return later.manner
    # A word that changes nothing as a rule, such as `timeout`, matters if it was the fault.
    dropped = set(failed.part.words) - {*later.part.words, *failed.call.paths}
    blamed = sorted(word for word in dropped if not word.isdigit() and _is_named(word, fault.line))
    return f"{later.manner} without {' '.join(blamed)}" if blamed else ""


def _is_named(option: str, line: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(option.partition('=')[0])}(?![\w-])", line))


def _same_program(later: Located, failed: Located) -> bool:
    a, b = later.call, failed.call
    if a.script and b.script:
        return a.script == b.script or later.path(a.script) == failed.path(b.script)
    if a.program in known.INTERPRETERS and (a.code, later.part.stdin) != (
        b.code,
        failed.part.stdin,
    ):
        return False
    return a.program == b.program


def _same_goals(later: Located, failed: Located) -> bool:
    a, b = later.call.goals, failed.call.goals
    # In `cargo test totals` the later words pick tests, so fewer of them run more.
    return a == b or (later.call.purpose == "test" and a == b[:1])


def _reaches(later: Located, failed: Located, fault: Fault | None) -> bool:
    """Are all the failed command's files among those of the later one?"""
    if later.folder != failed.folder and later.call.paths == failed.call.paths:
        if {*map(later.path, later.call.paths)} & {*map(failed.path, failed.call.paths)}:
            return True
        # The wrong folder is a fault of its own. Another package's passing tests mend nothing.
        one_above = "." in (later.folder, failed.folder)
        return one_above and fault is not None and fault.kind in ("missing", "setup")
    wanted, taken = _targets(failed), _targets(later)
    if later.call.purpose not in known.CHECKS:
        return wanted == taken
    return all(
        any(whole == "." or re.match(rf"{re.escape(whole)}($|/|::?)", one) for whole in taken)
        for one in wanted
    )


def _targets(command: Located) -> set[str]:
    return {command.path(path.removesuffix("...")) for path in command.call.paths or ["."]}


def _differ_by_a_wrapper(later: Located, failed: Located) -> bool:
    """`quiet make test` and `make test`, but not `pytest` and `pip install pytest`."""
    short, long = sorted((later.part.words, failed.part.words), key=len)
    wrapper = long[: -len(short)]
    return (
        bool(short)
        and long[-len(short) :] == short
        and wrapper[:1] != ("git",)
        and not any(word in known.PROGRAMS for word in wrapper)
        and not any(known.GOALS.get(word) in ("setup", "look") for word in wrapper)
    )


def _is_another_runner(later: Located, failed: Located, fault: Fault | None) -> bool:
    new, old = later.call, failed.call
    if old.script and not old.arguments:  # `python tests/test_a.py`, `pytest tests/test_a.py`
        return new.purpose == old.purpose == "test" and _targets(later) == {failed.path(old.script)}
    return _does_the_same_job(later, failed, fault) and _reaches(later, failed, fault)


def _does_the_same_job(later: Located, failed: Located, fault: Fault | None) -> bool:
    new, old = later.call, failed.call
    if new.program in known.TASK_RUNNERS | known.MANAGERS and new.goals and new.goals == old.goals:
        return True  # `npm test`, `pnpm test`
    was_missing = fault is not None and fault.subject in (old.program, *old.lead)
    same_files = bool(new.paths and old.paths)
    if new.purpose != old.purpose or new.purpose not in known.CHECKS:
        # The project's own runner may be called anything, so only its target ties it to the job.
        is_unspecific = new.purpose in ("check", "other") and _is_the_projects(later)
        stands_in = was_missing or (same_files and old.purpose in known.CHECKS)
        return is_unspecific and stands_in and (same_files or new.purpose == "check")
    if was_missing:
        return True
    # Two linters look for different things, and so do two goals of one project.
    runs_the_same = _is_the_projects(later) or (new.purpose == "test" and same_files)
    is_tied = bool(old.paths) or (fault is not None and fault.kind != "code")
    return runs_the_same and is_tied and not _is_the_projects(failed)


def _is_the_projects(command: Located) -> bool:
    return bool(command.call.script) or command.call.program in known.TASK_RUNNERS
