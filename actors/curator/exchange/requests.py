"""Where a project's memories go, and which of them. The sending is another process's work."""

import sqlite3
from typing import assert_never

from ....protocol import exchange
from ....protocol.errors import HardwonError, for_people_only
from ....protocol.exchange import Exchanging, TargetStatus
from ....storage import copies, history, memories, outbox, projects, targets
from ....storage.statements import Statement, gathered
from ... import sharing
from ..context import Plan, RequestContext
from . import intake, skills


def plan(context: RequestContext, request: Exchanging) -> Plan:
    project = context.project

    def statuses(db: sqlite3.Connection) -> list[TargetStatus]:
        return [targets.status(db, project, each) for each in targets.of(db, project).values()]

    if isinstance(request, exchange.ListTargets):
        found = statuses(context.db)
        return Plan([], lambda _: found)
    for_people_only(context.by, "exchange memories with others")
    match request:
        case exchange.SetTarget():
            statements = _set_target(context, request)
        case exchange.Share():
            statements = _share(context, request)
        case exchange.Book():
            statements = outbox.book(request.target, request.bookings)
        case exchange.MakeDue():
            statements = [outbox.add(project, request.target, request.ids)]
        case exchange.EndSync():
            (trouble,) = context.clean(request.trouble)
            statements = [targets.end_sync(project, request.target, context.now, trouble)]
        case exchange.Rewind():
            statements = [
                copies.doubt_all(project),
                outbox.add_all_copied(project, "team"),
                targets.move_cursor(project, 0),
            ]
        case exchange.Take():
            return intake.take(context, request)
        case exchange.InstallSkill():
            return skills.install(context, request)
        case _:
            assert_never(request)
    return Plan(statements, lambda _: None)


def _set_target(context: RequestContext, request: exchange.SetTarget) -> list[Statement]:
    project, target = context.project, request.target
    others = [each for each in targets.projects_with(context.db, target) if each != project]
    if others and target.name == "team":  # An id stands for one memory, in one project.
        folder = "".join(projects.roots_of(context.db, others[0])[:1])
        raise HardwonError(
            f"Project {others[0]} ({folder}) has this team's memory already. "
            f"Share it with `hardwon project link {others[0]}`."
        )
    before = targets.of(context.db, project).get(target.name)
    is_another = before and before.identity != target.identity
    statements = targets.remove(project, target.name) if is_another else []
    statements += [targets.save(project, target), *outbox.follow_rule(project, target)]
    if target.name == "team" and target.is_on:
        statements += copies.bring_teammates_back(project)
    return statements + (
        copies.set_teammates_aside(project) if request.sets_teammates_aside else []
    )


def _share(context: RequestContext, request: exchange.Share) -> list[Statement]:
    statements: list[Statement] = []
    for id_, revision in request.revisions.items():
        memory = memories.get(context.db, context.project, id_)
        if memory.scope == "team":
            continue
        if why := sharing.why_not(memory):
            raise HardwonError(f"{id_} cannot be shared: {why}.")
        if memory.revision != revision:
            raise HardwonError(f"{id_} was edited meanwhile. Look at it again.")
        shared = context.decision(memory, "shared", "")
        statements += [copies.begin("team", [id_]), history.append(shared, f"{id_} shared", "")]
    return gathered(statements)
