"""The memory that each run with memory begins with."""

import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ...actors.gateway.cleaning import clean
from ...actors.privacy.redactor import Redactor
from ...actors.privacy.rules import load_rules
from ...protocol import paths
from ...protocol.errors import HardwonError
from ...protocol.events import Observation, Ran
from ...protocol.messages import Replay
from ...protocol.runs import Sandbox
from ...storage import backups, opening, snapshots
from ..client import Client
from ..home import database_file
from .folder import Folder, hash_of_file
from .processes import in_shell
from .records import Snapshot, Task
from .scratch import check_out, scratch
from .suites import Case

_LIMIT_S = 600
_LEARNED = (
    "Hardwon learned it, with no model, from one scripted earlier encounter with each repository. "
    "The suite lists those commands, and they were really run. So it is a best case: in real use "
    "an agent must first have found each fix."
)


def of_project(client: Client, folder: Folder) -> tuple[Snapshot, int]:
    """With the number of the project in it."""
    client.settle()
    status = client.status()
    backups.make(database_file(client.home), folder.memory)  # `forget` then names this copy.
    checkout = next(
        (each for each in Path(client.cwd, "_").resolve().parents if (each / ".git").exists()),
        Path(status.root),
    )
    source = f"It is that of {status.root}, with your personal notes."
    return _reduce(folder, [status.project], paths.real(str(checkout)), source), status.project


def learn(
    cases: Sequence[Case], tasks: Sequence[Task], folder: Folder, sandbox: Sandbox
) -> tuple[Snapshot, list[int]]:
    """With the number of each task's project in it."""
    redactor, projects = Redactor(load_rules()), list[int]()
    with scratch() as place:
        for number, (case, task) in enumerate(zip(cases, tasks, strict=True)):
            check_out(folder.tree(task.repository), work := place.work / str(number))
            client = Client(place.data, str(work))
            projects.append(client.status().project)
            steps = _encounter(case, work, sandbox, redactor)
            while not client.about_project(Replay(host="replay", batch="", steps=steps), object):
                client.settle()
        for number in range(len(cases)):
            Client(place.data, str(place.work / str(number))).settle()
        backups.make(database_file(place.data), folder.memory)
    return _reduce(folder, projects, "", _LEARNED), projects


def _encounter(case: Case, work: Path, sandbox: Sandbox, redactor: Redactor) -> list[Observation]:
    for command in case.before:
        if in_shell(sandbox, command, work, _LIMIT_S).code != 0:
            raise HardwonError(
                f"`before` of {case.name} failed at `{command}`. Nothing was frozen."
            )
    steps: list[Observation] = []
    for number, command in enumerate(case.earlier):
        code, output = in_shell(sandbox, command, work, _LIMIT_S)
        cut_short = "timed out" if code is None else None
        ran = Ran(command=command, output=output, exit_code=code, cut_short=cut_short)
        steps.append(
            Observation(
                session=work.name,
                agent="",
                cwd=paths.real(str(work)),
                call=f"{work.name}-{number}",
                activity=clean(ran, redactor),
                at=time.time(),
            )
        )
    return steps


def _reduce(folder: Folder, projects: list[int], checkout: str, source: str) -> Snapshot:
    with closing(opening.connect(folder.memory)) as db:
        spent = [snapshots.admin_tokens(db, project) for project in projects]
        snapshots.reduce(db, projects, checkout)
        memories = snapshots.count_memories(db)
    return Snapshot(
        hash=hash_of_file(folder.memory),
        source=source,
        memories=memories,
        is_learned=source == _LEARNED,
        admin_tokens=None if None in spent else sum(filter(None, spent)),
    )
