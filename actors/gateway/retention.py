"""Let raw events expire, once a day and in slices."""

from collections.abc import Callable
from typing import NoReturn

import trio

from ...storage import cursors, retention
from ...storage.database import Database

_DAY_S, _SLICE, _PAUSE_S = 86_400, 200, 0.02


async def expire_events(db: Database, keep_days: int, now: Callable[[], float]) -> NoReturn:
    while True:
        day = int(now() // _DAY_S) - keep_days
        if cursors.read(db.reader, "retention").position != day:
            await _expire(db, day * _DAY_S)
            await db.write([cursors.save("retention", cursors.Cursor(day))])
        await trio.sleep(_DAY_S)


async def _expire(db: Database, before: float) -> None:
    for table, keys in await db.scan(lambda reader: retention.expired(reader, before)):
        for start in range(0, len(keys), _SLICE):
            await db.write(retention.remove(table, keys[start : start + _SLICE]))
            await trio.sleep(_PAUSE_S)
