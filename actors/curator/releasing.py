"""The curator's requests about releases, and the daily job."""

from datetime import datetime, timedelta
from typing import assert_never

from ...protocol.errors import for_people_only
from ...protocol.messages import Wait
from ...protocol.releases import (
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
from ...storage import releases, switches
from ...storage.statements import Statement
from . import manifests, rollback
from .desk import Desk, Plan


def plan(desk: Desk, request: Releasing) -> Plan:
    db, project = desk.db, desk.project
    match request:
        case CreateRelease():
            return manifests.of_the_present(desk, "command")[1]
        case ListReleases():
            return _saying((releases.of_project(db, project), _is_daily(desk)))
        case SwitchDaily():
            for_people_only(desk.by, "switch daily releases")
            return _saying(None, switches.save("releases", project, "on" if request.on else "off"))
        case GetManifest():
            release = manifests.named(desk, request.name)
            return _saying((release, manifests.text_of(releases.manifest(db, release))))
        case Compare() | ReadTexts():
            for_people_only(desk.by, "compare releases, as that shows withdrawn text")
            if isinstance(request, Compare):
                return _saying(manifests.compare(desk, request))
            return _saying(manifests.texts(db, project, request.changes))
        case BeginRollback():
            for_people_only(desk.by, "roll back")
            return _begin(desk, request.release)
        case RollBack():
            for_people_only(desk.by, "roll back")
            steps, statements = rollback.roll_back(desk, request)
            finished = [switches.save("rollback", project, "off")] * request.is_last
            return _saying(steps, *statements, *finished)
        case _:
            assert_never(request)


def daily(desk: Desk) -> Plan:
    if not _is_daily(desk):
        return _saying(None)
    today = datetime.fromtimestamp(desk.now).replace(hour=0, minute=0, second=0, microsecond=0)
    wait = Wait("waiting for the next day", (today + timedelta(days=1)).timestamp())
    return _saying(wait, *manifests.of_the_present(desk, "daily")[1].statements)


def _begin(desk: Desk, target: str) -> Plan:
    """One that was cut off is undone by the release from before its first attempt."""
    present, making = manifests.of_the_present(desk, "rollback")
    unfinished, _, undo = switches.read(desk.db, "rollback", desk.project).partition(" ")
    if unfinished != target or not _only_moved_towards(desk, undo, target):
        undo = present.id
    begun = switches.save("rollback", desk.project, f"{target} {undo}")
    return _saying(undo, *making.statements, begun)


def _only_moved_towards(desk: Desk, origin: str, target: str) -> bool:
    done, whole = (manifests.compare(desk, Compare(old=origin, new=new)) for new in ("", target))
    return set(done.changes) <= set(whole.changes)


def _is_daily(desk: Desk) -> bool:
    return switches.read(desk.db, "releases", desk.project) == "on"


def _saying(answer: object, *statements: Statement) -> Plan:
    return Plan(list(statements), lambda _: answer)
