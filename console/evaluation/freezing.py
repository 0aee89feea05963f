"""`eval freeze`: copy all that a run depends on, and note its hashes."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ...actors.skills import starts
from ...actors.skills.trees import remove
from ...bridges.hosts import HOSTS
from ...bridges.settings.files import Draft
from ...protocol.errors import HardwonError
from ...protocol.runs import Start
from ...protocol.settings import load_settings
from ...protocol.text import one_line
from ..client import Client
from . import snapshot
from .agent import Agent
from .checking import check
from .folder import Folder, hash_of_file, hash_of_tree
from .records import EvaluationTerms, Frozen, Task
from .scratch import scratch
from .suites import SHIPPED, Case, read_suite

# A folder that a kill has left is known by it, and removed. So no user's file may be named so.
_DRAFT = ".hardwon-unfinished-evaluation"


def suite_of(terms: EvaluationTerms) -> Path:
    return Path(terms.suite) if terms.suite else SHIPPED


def freeze(client: Client, folder: Folder, agent: Agent) -> Frozen:
    cases = read_suite(suite_of(agent.terms))
    if (folder.path / _DRAFT).exists():
        remove(folder.path)
    if folder.path.exists() and any(folder.path.iterdir()):
        raise HardwonError(f"{folder.path} is not empty. Give another NAME.")
    folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        (folder.path / _DRAFT).touch()
        (folder.path / ".gitignore").write_text("*\n")  # It holds the project's memory.
        frozen = _freeze(client, folder, agent, cases)
    except BaseException:
        remove(folder.path)
        raise
    (folder.path / _DRAFT).unlink()
    return frozen


def _freeze(client: Client, folder: Folder, agent: Agent, cases: list[Case]) -> Frozen:
    subject, terms = agent.subject(), agent.terms
    kept_out = [str(folder.path), *(case.hidden for case in cases if case.hidden)]
    ignored = load_settings(client.home).ignore_paths if terms.suite else ()
    if not terms.suite:  # An installer may have compiled it.
        kept_out += map(str, SHIPPED.parent.rglob("__pycache__"))
    tasks = [_task(folder, case, kept_out, ignored) for case in cases]
    for task in tasks:
        _probe(folder, task, agent)
    if any(case.earlier for case in cases):
        memory, projects = snapshot.learn(cases, tasks, folder, agent.sandbox)
    else:
        memory, project = snapshot.of_project(client, folder)
        projects = [project] * len(tasks)
    if not memory.memories:
        raise HardwonError(
            "There is no memory to compare with none, so nothing was frozen. Freeze in a project "
            "that has some, or give the cases `earlier` commands in which a failure is fixed."
        )
    frozen = Frozen(
        at=time.time(),
        terms=terms,
        suite=hash_of_file(suite_of(terms)),
        subject=subject,
        tasks=tuple(replace(task, project=n) for task, n in zip(tasks, projects, strict=True)),
        memory=memory,
    )
    return folder.seal(frozen)


def _task(folder: Folder, case: Case, kept_out: list[str], ignored: Sequence[str]) -> Task:
    def keep(start: Start) -> str:
        without = (*start.without, *(each for each in kept_out if each != start.folder))
        starts.copy(replace(start, without=without), ignored, draft := folder.tree("new"))
        _take_hardwon_out(draft)
        if folder.tree(hash_ := hash_of_tree(draft)).exists():
            remove(draft)
        else:
            draft.rename(folder.tree(hash_))
        return hash_

    return Task(
        name=case.name,
        prompt=case.exercise.prompt,
        check=case.exercise.check,
        protect=case.exercise.protect,
        repository=keep(case.exercise.start),
        hidden=case.hidden and keep(Start(folder=case.hidden)),
    )


def _take_hardwon_out(tree: Path) -> None:
    """What `install --project` wrote would be in both arms, and lead to the real data folder."""
    for bridge in HOSTS.values():
        draft = Draft()
        with suppress(HardwonError):  # It has no such settings, or ones that it cannot read.
            bridge.configure(draft, None, tree)
            for file, _, after in draft.changes:
                if not file.resolve().is_relative_to(tree.resolve()):
                    continue
                if after is None:
                    file.unlink()
                else:
                    file.write_bytes(after)


def _probe(folder: Folder, task: Task, agent: Agent) -> None:
    """Before anything is spent on a check that cannot tell the arms apart."""
    with scratch() as place:
        outcome, why = check(folder, task, folder.tree(task.repository), place.work, agent.sandbox)
    if outcome != "fail" or why.endswith("command not found"):  # No work would mend that.
        why = one_line(why, 200) or "its check passes before any work is done"
        raise HardwonError(f"{task.name}: {why}. Mend the case; nothing was frozen.")
