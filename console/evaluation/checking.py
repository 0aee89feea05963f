"""A task's check, on a copy of the work in which the agent has had no hand in the check."""

from pathlib import Path, PurePosixPath

from ...actors.shell.check_files import is_below, run_by
from ...actors.skills import trees
from ...protocol.errors import HardwonError
from ...protocol.runs import Sandbox
from .folder import Folder, entries_of
from .processes import in_shell
from .records import Outcome, Task

_LIMIT_S = 600


def check(
    folder: Folder, task: Task, work: Path, into: Path, sandbox: Sandbox
) -> tuple[Outcome, str]:
    """With the reason, if it is no pass. `into` is for the copy."""
    try:
        trees.remove(into)
        _assemble(folder, task, work, into)
        for part in task.check:
            code, output = in_shell(sandbox, part, into, _LIMIT_S)
            if code != 0:
                ended = "did not end" if code is None else f"exited with {code}"
                last = output.strip().rpartition("\n")[2]
                return "fail", f"the check `{part}` {ended}{last and ': '}{last}"
    except (OSError, HardwonError) as error:
        return "unknown", f"the check could not be run: {error}"
    return "pass", ""


def _assemble(folder: Folder, task: Task, work: Path, into: Path) -> None:
    repository = folder.tree(task.repository)
    frozen = entries_of(repository)
    of_the_check = run_by(task.check, [entry.path for entry in frozen])
    restored = [e for e in frozen if e.path in of_the_check or is_below(e.path, task.protect)]
    hidden = entries_of(folder.tree(task.hidden)) if task.hidden else []
    done = (
        [e for e in entries_of(work) if not is_below(e.path, task.protect)] if work.is_dir() else []
    )
    files, folders = set[str](), set[str]()
    # The first to claim a place keeps it, so nothing is written through a link of the agent's.
    for top, entries in ((folder.tree(task.hidden), hidden), (repository, restored), (work, done)):
        above = {e: {str(each) for each in PurePosixPath(e.path).parents} for e in entries}
        free = [
            e
            for e in entries
            if e.path not in files and e.path not in folders and files.isdisjoint(above[e])
        ]
        trees.write(str(top), free, into)
        for entry in free:
            (folders if entry.kind == "folder" else files).add(entry.path)
            folders |= above[entry]
