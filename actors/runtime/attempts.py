"""When a failed attempt counts against its entry, which after three is set aside."""

from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager

import trio

from ...storage.database import Database, is_outage

MOST_ATTEMPTS = 3
_SETTLED_AFTER_S = 2


def is_blameless(error: BaseException) -> bool:
    """The disk has failed, or the work was called off because something else did."""
    return isinstance(error, trio.Cancelled) or is_outage(error)


@asynccontextmanager
async def retry(db: Database, attempts: int) -> AsyncGenerator[None]:
    """One at a time, and the last only in a process that has shown that it can live.

    A retry is the first work of a new process, and slow for that. So whatever keeps killing
    young processes would hit the same entry each time.
    """
    if attempts == MOST_ATTEMPTS - 1:
        await trio.sleep_until(db.opened_at + _SETTLED_AFTER_S)
    async with db.retrying:
        yield
