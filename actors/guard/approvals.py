"""What a person approves, and what makes that void."""

import sqlite3

from ...protocol.errors import HardwonError
from ...protocol.tasks import Approval, ApproveRules, Basis, Task
from ...storage import guard, journal, switches, tasks
from ..permissions import roots_of, why_out_of_scope


def approved(db: sqlite3.Connection, task: Task, request: ApproveRules, now: float) -> Approval:
    """Rules intersect with the scope: those outside it are left out."""
    if task.status != "active":
        remedy = "Run `hardwon task resume` first." if task.is_open else "Declare a new task."
        raise HardwonError(f"{task.id} is {task.status}. {remedy}")
    if request.revision != task.revision:
        raise HardwonError(f"{task.id} is at revision {task.revision}. Read it, then approve.")
    whys = {rule: why_out_of_scope(task, rule.tool, rule.action) for rule in request.rules}
    if not (fitting := tuple(rule for rule, why in whys.items() if not why)):
        raise HardwonError(f"No rule fits the task: {next(iter(whys.values()), 'none was given')}.")
    return Approval(
        task=task.id,
        revision=task.revision,
        at=now,
        rules=fitting,
        roots=roots_of(task),
        basis=Basis(
            task_version=task.version,
            last_event=journal.newest(db),
            account=guard.account_changed_at(db),
        ),
    )


def why_void(db: sqlite3.Connection, task: Task | None, approval: Approval | None) -> str:
    """Nothing is ever written to void one, so there is no write to be late or lost."""
    if not task:
        return "no task is declared"
    if tasks.project_of(db, task.id) in switches.projects_with(db, "paused"):
        return "Hardwon is off here, and would see no new message"
    if task.status != "active":
        return f"the task is {task.status}" + ", until `hardwon task resume`" * task.is_open
    if not approval:
        return "no person has approved the task"
    if approval.revision != task.revision:
        return "the task was changed after it was approved"
    if not (basis := approval.basis):
        return "Hardwon was upgraded after the approval"
    if basis.task_version != task.version:
        return "the task was paused after it was approved"
    if guard.has_message_after(db, task.id, basis.last_event):
        return "the user wrote a new message after the approval"
    if basis.account != guard.account_changed_at(db):
        return "the account was changed after the approval"
    return ""
