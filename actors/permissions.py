"""Whether an approval covers a tool call. It only ever says why not; the host alone allows."""

import os.path
from pathlib import PurePath

from ..protocol.tasks import Approval, Effect, Mode, Task, ToolCall
from ..protocol.text import count, one_line

_EFFECTS: dict[Mode, tuple[Effect, ...]] = {
    "read_only": ("read",),
    "analysis": ("read", "network"),
    "implementation": ("read", "write", "execute"),
    "execute": ("read", "write", "execute", "network"),
}


def roots_of(task: Task) -> tuple[str, ...]:
    return tuple(os.path.realpath(os.path.join(task.checkout, path)) for path in task.paths or ".")


def why_out_of_scope(task: Task, tool: str, effect: Effect) -> str:
    if effect not in _EFFECTS[task.mode]:
        return f"{tool} would {_verb(effect)}, which the task's mode {task.mode} does not allow"
    if task.actions and effect not in task.actions:
        return f"{tool} would {_verb(effect)}, which is not among the task's actions"
    if task.tools and tool.casefold() not in map(str.casefold, task.tools):
        return f"{tool} is not among the task's tools"
    return ""


def _verb(effect: Effect) -> str:
    return {"execute": "run a command", "network": "use the network"}.get(effect, effect)


def why_denied(host: str, intent: ToolCall, task: Task, approval: Approval, calls_made: int) -> str:
    tool = one_line(intent.tool, 80)
    # A shell can do anything, whatever a rule says of it.
    if intent.is_shell and (why := why_out_of_scope(task, tool, "execute")):
        return why
    rule = next(
        (
            r
            for r in approval.rules
            if r.host in ("", host) and r.tool.casefold() == intent.tool.casefold()
        ),
        None,
    )
    if not rule:
        return f"no approved rule covers {tool}"
    if why := why_out_of_scope(task, tool, rule.action):
        return why
    if task.budget and calls_made >= task.budget:
        return f"the task's budget of {count(task.budget, 'tool call')} is spent"
    for name in rule.arguments:
        if not (paths := intent.arguments.get(name)):
            return f"the call has no path in `{name}`, which its rule checks"
        for path in paths:
            if not _is_within(path, intent.cwd, approval.roots):
                return f"{one_line(path, 200)} is outside the approved folders"
    return ""


def _is_within(path: str, cwd: str, roots: tuple[str, ...]) -> bool:
    """Hosts read `~`, spaces and `..` after a link in different ways. Each must be inside."""
    if "\0" in path or not path.strip():
        return False
    named = {os.path.join(cwd, each) for each in (path, os.path.expanduser(path.strip()))}
    places = {os.path.realpath(each) for name in named for each in (name, os.path.normpath(name))}
    return all(any(PurePath(p).is_relative_to(root) for root in roots) for p in places)
