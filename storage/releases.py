"""Releases. A row holds only what differs from its parent, and is never changed.

The parent is named, and not just the row before, because `project link` joins two lines of them.
"""

import hashlib
import sqlite3
from collections.abc import Iterable
from itertools import islice

from msgspec import json, structs

from ..protocol.errors import HardwonError
from ..protocol.releases import Release
from .statements import Statement

Manifest = dict[str, str]  # For each id, its revision and the hash of that, with a space between.

MOST_MEMORIES = 200_000  # More would take the curator longer than it has for a request.
_READ_AT_ONCE = 500
_GONE = "-"
_COLUMNS = ", ".join(Release.__struct_fields__)
# What can be injected. Personal lessons are no project's.
_IN_USE = """
SELECT id, revision FROM active_memories WHERE project = ? AND state = 'active' AND hold IS NULL
AND (tier IN ('knowledge', 'recovery', 'skill') OR tier = 'work' AND kind = 'order')
"""
_BODIES = """
SELECT json_group_object(key, body) FROM json_each(?) CROSS JOIN memories ON memories.id = key
JOIN revisions AS r ON (memory, r.revision) = (number, value)
"""
_LINE = """
WITH RECURSIVE line (number, parent) AS (
    SELECT number, parent FROM releases WHERE id = ?
    UNION ALL SELECT r.number, r.parent FROM releases AS r JOIN line ON r.id = line.parent
) SELECT changes FROM releases WHERE number IN (SELECT number FROM line) ORDER BY number
"""


def of_project(db: sqlite3.Connection, project: int) -> list[Release]:
    """Newest first."""
    select = f"SELECT {_COLUMNS} FROM releases WHERE project = ? ORDER BY number DESC"
    return [Release(*row) for row in db.execute(select, (project,))]


def manifest(db: sqlite3.Connection, release: Release) -> Manifest:
    entries: Manifest = {}
    for (changes,) in db.execute(_LINE, (release.id,)):
        entries |= json.decode(changes, type=Manifest)
    return {id_: entry for id_, entry in entries.items() if entry != _GONE}


def revisions_in(entries: Manifest) -> dict[str, int]:
    return {id_: int(entry.partition(" ")[0]) for id_, entry in entries.items()}


def revisions_in_use(db: sqlite3.Connection, project: int) -> dict[str, int]:
    """As one value, since a thread that fetches row by row keeps taking the GIL from the hooks."""
    select = f"SELECT json_group_object(id, revision) FROM ({_IN_USE} LIMIT {MOST_MEMORIES + 1})"
    found = json.decode(db.execute(select, (project,)).fetchone()[0], type=dict[str, int])
    if len(found) > MOST_MEMORIES:
        raise HardwonError(
            f"A release holds at most {MOST_MEMORIES:,} memories, and more are in use in this "
            "project. `hardwon backup` keeps a copy of any number."
        )
    return found


def entries_of(db: sqlite3.Connection, revisions: dict[str, int]) -> Manifest:
    entries: Manifest = {}
    wanted = iter(revisions.items())
    while some := dict(islice(wanted, _READ_AT_ONCE)):
        (bodies,) = db.execute(_BODIES, (json.encode(some).decode(),)).fetchone()
        for id_, body in json.decode(bodies, type=dict[str, str]).items():
            hash_ = hashlib.blake2b(body.encode(), digest_size=16).hexdigest()
            entries[id_] = f"{some[id_]} {hash_}"
    return entries


def add(
    project: int, release: Release, parent: str, changed: Manifest, gone: Iterable[str]
) -> Statement:
    """One row however much has changed, so that no hook waits long for the one writer."""
    changes = json.encode(changed | dict.fromkeys(gone, _GONE))
    return Statement(
        f"INSERT INTO releases ({_COLUMNS}, project, parent, changes)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(*structs.astuple(release), project, parent, changes)],
    )
