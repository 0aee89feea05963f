"""`off`, `on` and `project`."""

import math
import os.path
from argparse import Namespace

from ...protocol import paths
from ...protocol.errors import HardwonError, for_people_only
from ...protocol.exchange import TO_RESUME
from ...protocol.messages import ListProjects, Pause, Project
from ...protocol.text import count
from .. import withdrawals
from ..asking import NOT_ERASED, require_yes
from ..client import Client
from ..output import report, say


def switch(args: Namespace) -> None:
    client, off = Client.here(), args.command == "off"
    client.settle()  # What is in the spool happened under the setting before.
    client.about_project(Pause(paused=off), object)
    said = "off here: nothing is recorded or injected until `hardwon on`" if off else "on here"
    report(args, {"off": off}, f"Hardwon is {said}.")


def project(args: Namespace) -> None:
    client = Client.here()
    known = client.about_project(ListProjects(), list[Project])
    if args.verb == "list":
        report(
            args, {"projects": known}, *([*map(_line, known)] or ["No project holds anything yet."])
        )
    elif args.verb == "link" and not args.project:
        args.usage_error("name the project to join, by its number or its folder")
    else:
        for_people_only(client.by, f"{args.verb} a project")
        named = project_named(
            known, str(client.status().project) if args.project is None else args.project
        )
        if args.verb == "link":
            _link(args, client, named)
        else:
            _forget(args, client, named)


def _line(project: Project) -> str:
    roots = ", ".join(root if os.path.isdir(root) else f"{root} (gone)" for root in project.roots)
    holds = f"{count(project.memories, 'memory', 'memories')}, {count(project.events, 'event')}"
    return f"{project.id:>3}  {roots}  {holds}{', off' if project.is_off else ''}"


def project_named(known: list[Project], name: str) -> Project:
    for project in known:
        folder = name and paths.real(os.path.expanduser(name))
        if name == str(project.id) or folder in project.roots:
            return project
    raise HardwonError(f"No project {name!r} holds anything. See `hardwon project list`.")


def _link(args: Namespace, client: Client, into: Project) -> None:
    # Here: the other commands need no SQLite.
    from ...storage import policies, projects, skill_files, targets, whole_projects
    from ..maintenance import transaction

    client.settle()
    here = client.status()
    had_admin = had_targets = False
    if here.project != into.id:
        with transaction(client) as db:
            # Neither's consent covers the other's work.
            had_admin = policies.switch_off(db, here.project) | policies.switch_off(db, into.id)
            had_targets = targets.switch_off(db, here.project) | targets.switch_off(db, into.id)
            whole_projects.merge_project(db, here.project, into.id)
            # Another repository that comes to lie there must not inherit the memory.
            gone = [root for root in into.roots if not os.path.isdir(root)]
            db.executemany(*projects.drop_roots(gone))
            db.executemany(*skill_files.follow_moves(gone, here.root))
    lines = [f"{here.root} now shares the memory of project {into.id}."]
    if had_admin:
        lines.append("The admin is now off here; `hardwon admin enable` resumes it.")
    if had_targets:
        lines.append(f"Syncing is now off here; {TO_RESUME}.")
    report(args, {"project": into.id}, *lines)


def _forget(args: Namespace, client: Client, project: Project) -> None:
    from ...storage import erasure, whole_projects
    from ..maintenance import banks_holding, copies, transaction
    from ..markdown import places

    banks = banks_holding(client.home, project=project.id)
    if not args.yes:
        empty = "To remove its documents from {}, first run `hardwon hindsight disable --delete`."
        say(args, _line(project), *map(empty.format, banks))
        require_yes(args, "Erase all that Hardwon has of this project?", NOT_ERASED)
    client.settle()
    with transaction(client) as db:
        whole_projects.delete_project(db, project.id)
        db.executemany(*erasure.order_remains(f"project {project.id}"))
    withdrawals.note_erased_project(client.home, project.roots)
    Client(client.home, "/").status()
    client.stop(wait_s=math.inf)  # It erases the remains as it leaves.
    left, exports = copies(client.home), places.drop_project(client.home, project.roots)
    report(
        args,
        {"project": project.id, "backups": left, "exports": exports, "banks": banks},
        f"Erased project {project.id}. It starts afresh, unless Hardwon is off there.",
        *(f"  This copy may still hold it: {copy}" for copy in (*left, *exports, *banks)),
    )
