"""`task`, `guard` and `account-changed`."""

import os.path
import re
import time
from argparse import Namespace

import msgspec
from msgspec.structs import replace

from ...bridges.hosts import HOSTS
from ...protocol import cards
from ...protocol.errors import HardwonError, for_people_only
from ...protocol.tasks import (
    AccountChanged,
    ApproveRules,
    Contract,
    GuardState,
    Rule,
    SetGuard,
    Task,
    TaskStatus,
    UpdateTask,
)
from ...protocol.text import ago, date
from ..asking import confirmed
from ..client import Client
from ..install import installation
from ..install.sites import installed
from ..output import report, say

_STATUSES: dict[str, TaskStatus] = {"pause": "paused", "resume": "active", "cancel": "cancelled"}
_NO_TASK = "No task is declared here. Declare one with `hardwon task set GOAL`."


def task(args: Namespace) -> None:
    given = {name: getattr(args, name) for name in Contract.__struct_fields__}
    contract = {name: value for name, value in given.items() if value is not None}
    if (args.verb == "set") != bool(contract) or (args.new and not args.goal):
        args.usage_error("a goal and a scope go with `set`, and a new task needs a goal")
    if args.paths:
        contract["paths"] = [os.path.abspath(os.path.expanduser(path)) for path in args.paths]
    update = UpdateTask(
        id=args.id,
        new=args.new,
        version=args.version,
        contract=contract,
        status=_STATUSES.get(args.verb),
    )
    found = Client.here().about_project(update, list[Task])
    report(
        args, found[0] if found else {"id": None}, cards.task_card(found[0]) if found else _NO_TASK
    )


def guard(args: Namespace) -> None:
    if args.verb != "approve" and (args.rules or args.only):
        args.usage_error("rules go with `approve`")
    client = Client.here()
    mode = args.verb if args.verb in ("off", "observe", "enforce") else None
    state = client.about_project(SetGuard(mode=mode, task=args.task), GuardState)
    if args.verb == "approve":
        state = _approve(args, client, state)
    hooks = _set_hooks(client) if mode else []
    report(args, state, *_lines(state), *hooks)


def _set_hooks(client: Client) -> list[str]:
    """The hook before each call is there exactly while some project needs it."""
    if not (sites := installed(client.home)):
        return ["Hardwon is installed in no host, so no call is seen. Run `hardwon install`."]
    changed = [site for site in sites if installation.apply(client.home, site, wanted=True)]
    return [
        f"{site}: its hooks have changed. {HOSTS[site.host].after_install}" for site in changed
    ] + [
        f"{site}: the guard does not work in this host."
        for site in sites
        if not HOSTS[site.host].guard_event
    ]


def _approve(args: Namespace, client: Client, state: GuardState) -> GuardState:
    for_people_only(client.by, "approve")
    if not state.task:
        raise HardwonError(_NO_TASK)
    state.task.check_is_active()
    hosts = [site.host for site in installed(client.home)] or HOSTS
    known = [replace(rule, host=host) for host in hosts for rule in HOSTS[host].rules]
    named = [rule for text in args.rules for rule in _rules(text, known)]
    # No path holds a shell or the network, so these are approved only by name.
    usual = [] if args.only else [rule for rule in known if rule.action in ("read", "write")]
    earlier = state.approval
    if earlier and earlier.revision == state.task.revision and not (named or args.only):
        usual = list(earlier.rules)
    rules = {(rule.tool.casefold(), rule.host): rule for rule in (*usual, *named)}
    if args.revision is None and not args.json:
        say(args, cards.task_card(state.task))
        if confirmed(args, "Approve this task?") is False:
            raise HardwonError("Nothing was approved.")
    revision = state.task.revision if args.revision is None else args.revision
    request = ApproveRules(task=state.task.id, revision=revision, rules=tuple(rules.values()))
    state = client.about_project(request, GuardState)
    approved = state.approval.rules if state.approval else ()
    left_out = dict.fromkeys(rule.tool for rule in named if rule not in approved)
    say(args, *(f"Left out, as the task does not allow it: {tool}" for tool in left_out))
    return state


def _rules(text: str, known: list[Rule]) -> list[Rule]:
    """A host's own tool keeps the arguments that are known to hold its paths."""
    tool, action, arguments = (*re.split(r"[=:]", text.strip(), maxsplit=2), "", "")[:3]
    own = [rule for rule in known if rule.tool.casefold() == tool.casefold()]
    if own and not action:
        return own
    named = re.findall(r"[^,\s]+", arguments)
    try:
        rule = msgspec.convert(
            {"tool": tool or None, "action": action.lower(), "arguments": named}, Rule
        )
    except msgspec.ValidationError:
        raise HardwonError(
            f"Say what {tool or 'a tool'} does: TOOL=read, write, execute or network, "
            "and after a colon the arguments that hold paths."
        ) from None
    return [
        replace(r, action=rule.action, arguments=rule.arguments or r.arguments) for r in own
    ] or [rule]


def _named(rule: Rule) -> str:
    is_unbound = rule.action in ("write", "execute") and not rule.arguments
    return f"{rule.tool} (in any folder)" if is_unbound else rule.tool


def _lines(state: GuardState) -> list[str]:
    rows = {"Guard": state.mode}
    if state.task:
        rows["Task"] = (
            f"{state.task.id}, revision {state.task.revision}: {cards.inline(state.task.goal)}"
        )
    if state.void or not state.approval:
        rows["Approval"] = f"none holds, as {state.void}"
    else:
        rows["Approval"] = (
            f"of {date(state.approval.at)}; a new message, but for “continue”, voids it"
        )
        rows["Folders"] = ", ".join(state.approval.roots)
        for action in dict.fromkeys(rule.action for rule in state.approval.rules):
            rows[f"May {action}"] = ", ".join(
                dict.fromkeys(_named(r) for r in state.approval.rules if r.action == action)
            )
    if state.mode != "off":
        seen = state.last_call_at
        rows["Last call"] = ago(time.time() - seen) if seen else "none seen yet"
    return [f"{name:<12} {value}" for name, value in rows.items()] + [
        f"{date(d.at)}  {'denied' if d.enforced else 'would deny'} "
        + cards.inline(f"{d.tool}: {d.denial}")
        for d in reversed(state.denials)
    ]


def account_changed(args: Namespace) -> None:
    Client.here().about_project(AccountChanged(), object)
    report(
        args,
        {"voided": ["handles", "approvals"]},
        "Handles and approvals are void, in all projects. The memory stays.",
    )
