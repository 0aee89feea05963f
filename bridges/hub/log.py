"""Read and extend a project's log at the hub. Each is one statement, and so one round trip."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import json

from ...protocol.errors import HardwonError
from ...protocol.exchange import Change
from .connecting import Connection

FORMAT = 1
LARGEST_CONTENT = 1_000_000  # Bytes. The schema has the same limit.

_PAGE = {"entries": 2_000, "bytes": 8 * 2**20}  # At most.

MAY_WRITE = """(
    NOT row_security_active('hardwon.changes')
    OR EXISTS (SELECT FROM hardwon.members WHERE project = p.id AND may_write)
)"""
# Those that a later version has replaced are read too: a member knows their own by them.
_PULL = f"""
SELECT format, {MAY_WRITE}, %(after)s = 0 OR EXISTS (
    SELECT FROM hardwon.changes WHERE project = p.id AND position = %(after)s
), (SELECT max(position) FROM hardwon.changes WHERE project = %(project)s), page.*
FROM hardwon.projects AS p LEFT JOIN (
    SELECT position, id, version, state, tier, expires_at, made_at, reason, content, author,
        written_by, (
            SELECT true FROM hardwon.changes
            WHERE project = c.project AND id = c.id AND version = c.version + 1
        ) IS NULL
    FROM (
        SELECT *, sum(octet_length(content)) OVER (ORDER BY position) AS size FROM (
            SELECT * FROM hardwon.changes WHERE project = %(project)s AND position > %(after)s
            ORDER BY position LIMIT %(entries)s
        ) AS newer
    ) AS c WHERE coalesce(size, 0) <= %(bytes)s
) AS page ON true
WHERE p.id = %(project)s ORDER BY position
"""
_PUSH = """
INSERT INTO hardwon.changes
    (project, id, version, state, tier, expires_at, made_at, reason, content)
SELECT %s, * FROM json_to_recordset(%s::json) AS sent (
    id text, version integer, state text, tier text, expires_at double precision,
    made_at double precision, reason text, content json
) RETURNING id
"""


class Entry(NamedTuple):
    """As another machine wrote it, and so not to be trusted."""

    position: int
    id: str
    version: int
    state: str
    tier: str
    expires_at: float | None
    made_at: float
    reason: str
    content: str | None
    author: str
    written_by: str
    is_last: bool


class Page(NamedTuple):
    may_write: bool
    knows_the_cursor: bool  # If not, the hub has lost changes.
    has_more: bool
    entries: list[Entry]


def pull(connection: Connection, project: str, after: int) -> Page:
    values = {"project": project, "after": after, **_PAGE}
    rows = connection.execute(_PULL, values, binary=True).fetchall()
    if not rows:
        raise HardwonError(
            f"The hub has no such project that {connection.info.user} may read. "
            "Ask its owner for access, or run `hardwon team join` again."
        )
    format_, may_write, knows_the_cursor, last = rows[0][:4]
    if format_ > FORMAT:
        raise HardwonError("The hub is in the format of a newer Hardwon. Upgrade this one.")
    entries = [Entry(*row[4:]) for row in rows if row[4] is not None]
    has_more = bool(entries) and entries[-1].position < last
    return Page(may_write, knows_the_cursor, has_more, entries)


def push(connection: Connection, project: str, changes: Sequence[Change]) -> set[str]:
    """Returns the ids of those that it took. The others have a newer version there."""
    sent = json.encode(changes).decode()
    return {id_ for (id_,) in connection.execute(_PUSH, (project, sent))}
