"""The memories that are skills or candidates for one. Those of one name belong together."""

import sqlite3
from typing import get_args

from msgspec.structs import replace

from ..protocol.memory import Memory, State
from . import loading, memories

_OF_KIND = """
SELECT number FROM memories WHERE project = ? AND tier = ? AND kind = 'skill'
AND hold IS NULL AND state IN ({}) ORDER BY +number DESC
"""
_NAMES = f"""
FROM (
    SELECT number, json_extract(body, '$.title') AS name
    FROM memories AS m JOIN revisions AS r ON memory = number AND r.revision = m.revision
    WHERE project = ? AND state IN {tuple(set(get_args(State)) - {"forgotten"})}
    AND tier IN ('candidate', 'skill') AND kind = 'skill' ORDER BY +number DESC
) WHERE 1
"""
_STANDING = "'active', 'disputed', 'deferred'"


def promoted(db: sqlite3.Connection, project: int) -> list[Memory]:
    """Those in use, and then the withdrawn. Projects that were linked may have one name twice."""
    select = _OF_KIND.format(f"{_STANDING}, 'revoked', 'superseded', 'expired'")
    found = loading.load(db, db.execute(select, (project, "skill")))
    return sorted(found, key=lambda each: each.state != "active")


def current(db: sqlite3.Connection, project: int, name: str) -> Memory | None:
    return next((each for each in promoted(db, project) if each.body.title == name), None)


def named(db: sqlite3.Connection, project: int, name: str) -> list[Memory]:
    """Of both tiers and in any state, newest first."""
    return loading.load(db, db.execute(f"SELECT number {_NAMES} AND name = ?", (project, name)))


def names(db: sqlite3.Connection, project: int) -> set[str]:
    return {name for (name,) in db.execute(f"SELECT name {_NAMES}", (project,))}


def as_begun(db: sqlite3.Connection, conversation: str, memory: Memory) -> Memory:
    """At the revision that a conversation has, unless it was told of a later one."""
    last = db.execute(
        "SELECT revision, told FROM showings WHERE conversation = ? AND memory = ?"
        " ORDER BY +number DESC LIMIT 1",
        (conversation, memory.id),
    ).fetchone()
    if not last or last[0] == memory.revision or "revised" in last[1] or memory.state != "active":
        return memory
    return replace(memory, revision=last[0], body=memories.bodies(db, memory.id)[last[0] - 1])


def ever_drafted(db: sqlite3.Connection, project: int, limit: int) -> list[Memory]:
    """The newest candidates, also those that were withdrawn."""
    select = _OF_KIND.format(f"{_STANDING}, 'revoked', 'rejected', 'superseded', 'expired'")
    return loading.load(db, db.execute(f"{select} LIMIT ?", (project, "candidate", limit)))


def candidates(db: sqlite3.Connection, project: int) -> list[Memory]:
    """Drafts and proposals that still stand, newest first."""
    return loading.load(db, db.execute(_OF_KIND.format(_STANDING), (project, "candidate")))
