"""The pages of an export."""

import sqlite3

from ..protocol.exports import ExportPage
from . import projects
from .loading import IS_CONFIRMED
from .memories import IS_ARCHIVED, IS_PRIVATE

_MOST_ROWS, _MOST_BYTES = 2_000, 2**22
# A standing order is injected too, but it is a piece of somebody's prompt.
_IS_PUBLISHED = "tier IN ('knowledge', 'recovery', 'skill') AND hold IS NULL"
_ROWS = f"""
SELECT number, '[' || number || ',' || json_quote(id) || ',' || json_quote(tier) || ','
    || json_quote(hold) || ',' || json_quote(fault) || ',' || iif(
        (origin, tier) = ('admin', 'knowledge') AND NOT {IS_CONFIRMED.format("m.number")},
        'true', 'false'
    ) || ',' || (SELECT body FROM revisions WHERE memory = number AND revision = m.revision)
    || ']' AS line
FROM active_memories AS m WHERE +project = :project AND number > :after
AND NOT {IS_ARCHIVED} AND NOT {IS_PRIVATE} AND (NOT :published OR {_IS_PUBLISHED})
ORDER BY number LIMIT {_MOST_ROWS}
"""
# As one value, since a thread that fetches row by row keeps taking the GIL from the hooks.
_PAGE = f"""
SELECT CAST('[' || coalesce(group_concat(line), '') || ']' AS BLOB) FROM (
    SELECT line, sum(length(line)) OVER (ORDER BY number) - length(line) AS before FROM ({_ROWS})
) WHERE before < {_MOST_BYTES}
"""


def page(db: sqlite3.Connection, project: int, after: int, published: bool) -> ExportPage:
    """The project's own active memories, but for absorbed texts and drafts."""
    values = {"project": project, "after": after, "published": published}
    (found,) = db.execute(_PAGE, values).fetchone()
    return ExportPage(projects.roots_of(db, project), found)
