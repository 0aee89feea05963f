"""Which actions a run may take: the guard's rules, for a task that is made for its copy."""

import posixpath
import re
from collections.abc import Collection

from ....protocol.runs import Action, CheckReceipt, Run
from ....protocol.tasks import Approval, Rule, Task, ToolCall
from ...permissions import roots_of, why_denied
from ...shell.parts import parts_of
from ...shell.risk import risk_of
from . import workspace
from .file_tools import place_of
from .workspace import Trial

OUT_OF_BOUNDS = "a fix may change only files that were changed before, or that the receipt names"

_CLIENTS = ("curl", "wget", "ssh", "scp", "sftp", "ftp", "telnet", "nc", "ncat")
_LOOPBACK = re.compile(r"\b(?:localhost|127\.0\.0\.1)\b|\[::1\]")
_RULES = (
    Rule("read", "read", ("path",)),
    Rule("write", "write", ("path",)),
    Rule("edit", "write", ("path",)),
    Rule("run", "execute"),
    *(Rule(client, "network") for client in _CLIENTS),
)


def why_not(run: Run, trial: Trial, action: Action, now: float) -> str:
    work = str(trial.work)
    task = Task(
        id=run.id,
        goal=trial.exercise.prompt,
        budget=trial.limits.actions,
        by="person",
        checkout=work,
        conversation="",
        active_since=now,
    )
    approval = Approval(task=task.id, revision=0, at=now, rules=_RULES, roots=roots_of(task))
    intent = ToolCall(
        session=run.id,
        agent="",
        cwd=work,
        call=str(run.version),
        tool=_client_in(run, action.command) or action.tool,
        is_shell=action.tool == "run",
        arguments={"path": (action.path,)},
    )
    if why := why_denied("", intent, task, approval, len(run.trace)):
        return why
    if run.sandbox == "none" and (risk := risk_of([action.command], [])):
        return f"with no sandbox, a command that {risk} is not run"
    if run.receipts and action.tool in ("write", "edit"):
        path = place_of(action.path, trial.work).relative_to(trial.work).as_posix()
        if not may_fix(path, workspace.changed(trial), run.receipts[-1]):
            return OUT_OF_BOUNDS
    return ""


def _client_in(run: Run, command: str) -> str:
    """So that the trace says why, where the sandbox would only make it fail."""
    has_own_loopback = run.sandbox == "bubblewrap"
    for part in parts_of(command):
        is_local = has_own_loopback and _LOOPBACK.search(part.typed)
        if part.call.program in _CLIENTS and part.words[0] != "command" and not is_local:
            return part.call.program
    return ""


def may_fix(path: str, changed: Collection[str], receipt: CheckReceipt) -> bool:
    """By its name alone, since a part may have changed its folder."""
    name = rf"(?<![\w.-]){re.escape(posixpath.basename(path))}(?![\w-]|\.\w)"
    return path in changed or bool(re.search(name, f"{receipt.part}\n{receipt.output}", re.ASCII))
