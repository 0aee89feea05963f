"""The filters of a search, and the newest memories that pass them."""

import sqlite3
import sys
from typing import get_args

from msgspec import json

from ..protocol.insight import ListMemories
from ..protocol.memory import EVERYWHERE, Kind, Tier

PASSES_THE_FILTERS = f"""
project IN (:project, {EVERYWHERE}) AND standing = :state AND state != 'forgotten'
AND (tier != 'recovery' OR EXISTS (SELECT 1 FROM standing_sources WHERE memory = number AND worked))
AND (:tiers = '[]' OR tier IN (SELECT value FROM json_each(:tiers))) AND :kind IN ('', kind)
AND (:tool || :file = '' OR EXISTS (
    SELECT 1 FROM revisions
    WHERE memory = number AND revision = m.revision AND instr(body, :file) AND instr(body, :tool)
    AND (:tool IN ('', json_extract(body, '$.tool'))
    OR instr(' ' || replace(json_extract(body, '$.command'), '/', ' ') || ' ', ' ' || :tool || ' '))
))
"""
# For each tier and kind, the index has those that never expire in order.
_NEWEST = f"""
SELECT number FROM (
    SELECT number FROM dated_memories AS m WHERE state = :state AND expires_at IS NULL
    AND tier IN (SELECT value FROM json_each(:each_tier))
    AND kind IN (SELECT value FROM json_each(:each_kind))
    AND number < :before AND {PASSES_THE_FILTERS} ORDER BY number DESC LIMIT :limit
) UNION ALL SELECT number FROM dated_memories AS m
WHERE expires_at IS NOT NULL AND +number < :before AND {PASSES_THE_FILTERS}
ORDER BY number DESC LIMIT :limit
"""


def newest(db: sqlite3.Connection, project: int, ask: ListMemories, limit: int) -> list[int]:
    """The numbers of those that pass the filters."""
    lists = {
        "tiers": ask.tiers,
        "each_tier": ask.tiers or get_args(Tier),
        "each_kind": [ask.kind] if ask.kind else get_args(Kind),
    }
    values = {name: json.encode(each).decode() for name, each in lists.items()}
    values |= {"state": ask.state, "kind": ask.kind, "tool": "", "file": ""}
    bounds = {"project": project, "before": ask.before or sys.maxsize, "limit": limit}
    return [number for (number,) in db.execute(_NEWEST, values | bounds)]
