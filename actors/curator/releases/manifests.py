"""Make a release, find one by what a user calls it, and compare two."""

import hashlib
import re
import sqlite3
from contextlib import suppress

from ....protocol.errors import HardwonError
from ....protocol.releases import Cause, Change, Compare, Comparison, Release, Texts
from ....protocol.text import date, digest, one_line
from ....storage import memories, releases
from ....storage.loading import FORGOTTEN
from ....storage.releases import Manifest
from ..context import Plan, RequestContext

_PREFIX = "rel_"  # "r_" is that of the admin's packets.


def text_of(manifest: Manifest) -> str:
    return "".join(f"{id_} {manifest[id_]}\n" for id_ in sorted(manifest))


def _changes(old: dict[str, int], new: dict[str, int]) -> list[Change]:
    differing = [id_ for id_, revision in new.items() if old.get(id_) != revision]
    differing += (id_ for id_ in old if id_ not in new)
    return [Change(id_, old.get(id_, 0), new.get(id_, 0)) for id_ in sorted(differing)]


def _regular(known: list[Release]) -> list[Release]:
    """Were those of rollbacks among them, `rollback last` would undo itself when it is repeated."""
    return [release for release in known if release.cause != "rollback"]


def of_the_present(context: RequestContext, cause: Cause) -> tuple[Release, Plan]:
    """There is nothing to write if a release holds it already."""
    db, known = context.db, releases.of_project(context.db, context.project)
    old = releases.manifest(db, known[0]) if known else {}
    changes = _changes(releases.revisions_in(old), releases.revisions_in_use(db, context.project))
    changed = releases.entries_of(db, {c.id: c.after for c in changes if c.after})
    gone = {c.id for c in changes if not c.after}
    new = {id_: entry for id_, entry in old.items() if id_ not in gone} | changed
    hash_ = hashlib.sha256(text_of(new).encode()).hexdigest()
    compared = known if cause == "rollback" else _regular(known)[:1]
    if same := next((release for release in compared if release.hash == hash_), None):
        return same, Plan([], lambda _: (same, False))
    parent, added = known[0].id if known else "", sum(not c.before for c in changes)
    id_ = f"{_PREFIX}{digest(str(context.project), parent, hash_, str(context.now))[:12]}"
    made = Release(id_, context.now, cause, hash_, len(new), added, len(gone), len(changed) - added)
    return made, Plan(
        [releases.add(context.project, made, parent, changed, gone)], lambda _: (made, True)
    )


def named(context: RequestContext, name: str) -> Release:
    if not (known := releases.of_project(context.db, context.project)):
        raise HardwonError("This project has no release. Make one with `hardwon release create`.")
    if name == "last":
        found = _regular(known)[:1]
    elif re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])", name):
        found = [release for release in _regular(known) if date(release.at)[:10] <= name][:1]
    else:
        typed = name.removeprefix(_PREFIX)
        found = [release for release in known if typed and release.id.startswith(_PREFIX + typed)]
    if len(found) > 1:
        raise HardwonError(f"{name} is the beginning of {len(found)} releases. Give more of it.")
    if not found:
        raise HardwonError(
            f"No release matches {one_line(name, 40)!r}. Give `last`, a date such as 2030-12-31, "
            "or an id from `hardwon release list`."
        )
    return found[0]


def compare(context: RequestContext, request: Compare) -> Comparison:
    def revisions(release: Release | None) -> dict[str, int]:
        if release:
            return releases.revisions_in(releases.manifest(context.db, release))
        return releases.revisions_in_use(context.db, context.project)

    old, new = named(context, request.old), named(context, request.new) if request.new else None
    return Comparison(old, new, _changes(revisions(old), revisions(new)))


def texts(db: sqlite3.Connection, project: int, changes: list[Change]) -> dict[str, Texts]:
    found: dict[str, Texts] = {}
    for change in changes:
        with suppress(HardwonError):  # It is another project's, or another machine's.
            state, bodies = (
                memories.get(db, project, change.id).state,
                memories.bodies(db, change.id),
            )
            if state == "forgotten":  # It is not erased until the supervisor has left.
                bodies = [FORGOTTEN] * len(bodies)
            by_revision = dict(enumerate(bodies, 1))
            found[change.id] = Texts(state, *map(by_revision.get, (change.before, change.after)))
    return found
