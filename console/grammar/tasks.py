"""Commands for tasks and the guard."""

from argparse import ArgumentTypeError
from typing import get_args

from ...protocol.tasks import Effect, Mode
from .arguments import Commands, add_verb, name, number, text


def _mode(argument: str) -> str:
    return name(argument).replace("-", "_")


def _path(argument: str) -> str:
    if not argument:
        raise ArgumentTypeError("give a path")
    return text(argument)


def add_to(commands: Commands) -> None:
    task = commands.add("task", "tasks.task", "declare, show, pause, resume or cancel a task")
    add_verb(task, ["set", "show", "pause", "resume", "cancel"], default="show")
    task.add_argument("goal", nargs="?", type=text, metavar="GOAL", help="what is to be done")
    task.add_argument("--mode", type=_mode, choices=get_args(Mode), help="default: implementation")
    task.add_argument(
        "--path",
        dest="paths",
        action="append",
        type=_path,
        metavar="PATH",
        help="to read and write in; default: the checkout",
    )
    task.add_argument(
        "--tool", dest="tools", action="append", type=text, metavar="TOOL", help="default: any"
    )
    task.add_argument(
        "--action",
        dest="actions",
        action="append",
        type=name,
        choices=get_args(Effect),
        help="default: all of its mode",
    )
    task.add_argument(
        "--budget",
        type=number,
        metavar="N",
        help="tool calls while the guard is on; default: 0, no limit",
    )
    task.add_argument(
        "--stop",
        action="append",
        type=text,
        metavar="CONDITION",
        help="the agent is told it, and nothing checks it",
    )
    task.add_argument("--version", type=number, metavar="N", help="refuse if it has another")
    which = task.add_mutually_exclusive_group()
    which.add_argument("--new", action="store_true", help="begin another, and change none")
    which.add_argument("--id", type=name, default="", help="default: this checkout's latest")
    task.takes_ids("id", "t")

    guard = commands.add(
        "guard", "tasks.guard", "hold tool calls to the task, and approve its rules"
    )
    add_verb(guard, ["status", "off", "observe", "enforce", "approve"], default="status")
    guard.add_argument(
        "rules",
        nargs="*",
        type=text,
        metavar="RULE",
        help="to approve besides the file tools: a host's tool, or TOOL=ACTION[:PATH_ARGUMENT,…]",
    )
    guard.add_argument(
        "--only", action="store_true", help="approve no rule but those that are given"
    )
    guard.add_argument(
        "--task", type=name, default="", metavar="ID", help="default: this checkout's latest"
    )
    guard.takes_ids("task", "t")
    guard.add_argument("--revision", type=number, metavar="N", help="of the task that you saw")

    commands.add(
        "account-changed",
        "tasks.account_changed",
        "void handles and approvals after a change of login",
    )
