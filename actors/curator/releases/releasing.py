"""The curator's requests about releases, and the daily job."""

from datetime import datetime, timedelta
from typing import assert_never

from ....protocol.errors import for_people_only
from ....protocol.messages import Wait
from ....protocol.releases import (
    BeginRollback,
    Compare,
    CreateRelease,
    GetManifest,
    ListReleases,
    ReadTexts,
    Releasing,
    RollBack,
    SwitchDaily,
)
from ....storage import releases, switches
from ....storage.statements import Statement
from ..context import Plan, RequestContext
from . import manifests, rollback


def plan(context: RequestContext, request: Releasing) -> Plan:
    db, project = context.db, context.project
    match request:
        case CreateRelease():
            return manifests.of_the_present(context, "command")[1]
        case ListReleases():
            return _saying((releases.of_project(db, project), _is_daily(context)))
        case SwitchDaily():
            for_people_only(context.by, "switch daily releases")
            return _saying(None, switches.save("releases", project, "on" if request.on else "off"))
        case GetManifest():
            release = manifests.named(context, request.name)
            return _saying((release, manifests.text_of(releases.manifest(db, release))))
        case Compare() | ReadTexts():
            for_people_only(context.by, "compare releases, as that shows withdrawn text")
            if isinstance(request, Compare):
                return _saying(manifests.compare(context, request))
            return _saying(manifests.texts(db, project, request.changes))
        case BeginRollback():
            for_people_only(context.by, "roll back")
            return _begin(context, request.release)
        case RollBack():
            for_people_only(context.by, "roll back")
            steps, statements = rollback.roll_back(context, request)
            finished = [switches.save("rollback", project, "off")] * request.is_last
            return _saying(steps, *statements, *finished)
        case _:
            assert_never(request)


def daily(context: RequestContext) -> Plan:
    if not _is_daily(context):
        return _saying(None)
    today = datetime.fromtimestamp(context.now).replace(hour=0, minute=0, second=0, microsecond=0)
    wait = Wait("waiting for the next day", (today + timedelta(days=1)).timestamp())
    return _saying(wait, *manifests.of_the_present(context, "daily")[1].statements)


def _begin(context: RequestContext, target: str) -> Plan:
    """One that was cut off is undone by the release from before its first attempt."""
    present, making = manifests.of_the_present(context, "rollback")
    unfinished, _, undo = switches.read(context.db, "rollback", context.project).partition(" ")
    if unfinished != target or not _only_moved_towards(context, undo, target):
        undo = present.id
    begun = switches.save("rollback", context.project, f"{target} {undo}")
    return _saying(undo, *making.statements, begun)


def _only_moved_towards(context: RequestContext, origin: str, target: str) -> bool:
    done, whole = (manifests.compare(context, Compare(old=origin, new=new)) for new in ("", target))
    return set(done.changes) <= set(whole.changes)


def _is_daily(context: RequestContext) -> bool:
    return switches.read(context.db, "releases", context.project) == "on"


def _saying(answer: object, *statements: Statement) -> Plan:
    return Plan(list(statements), lambda _: answer)
