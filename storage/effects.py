"""The effects in a window of days. They are read from sums, whatever the number of events."""

import sqlite3
from bisect import bisect_right
from datetime import date, datetime, time, timedelta
from itertools import accumulate

from ..protocol.effects import Effects, Followed, Stretches
from . import failures, tallies

_MOST_DAYS = 3_660


def in_last_days(db: sqlite3.Connection, project: int, days: int, now: float) -> Effects:
    days = max(1, min(days, _MOST_DAYS))
    first = date.fromtimestamp(now) - timedelta(days - 1)
    since = datetime.combine(first, time()).timestamp()
    used = "SELECT count(*) FROM showings WHERE project = ? AND used_at >= ?"
    return Effects(
        days=days,
        since=since,
        shown=tallies.count_cards(db, project, since),
        declared_used=db.execute(used, (project, since)).fetchone()[0],
        followed=_followed(db, project, since),
    )


def _followed(db: sqlite3.Connection, project: int, since: float) -> Followed:
    rows = db.execute(
        "SELECT card, calls, sum(stretches) FROM stretches WHERE project = ? AND day >= ?"
        " GROUP BY card, calls ORDER BY card, calls",
        (project, tallies.day_of(since)),
    ).fetchall()

    def group(wanted: int) -> Stretches:
        return _summary({calls: number for card, calls, number in rows if card == wanted})

    began = "SELECT max(until) FROM uncounted WHERE project = ? AND until > ?"
    return Followed(
        counted_since=db.execute(began, (project, since)).fetchone()[0],
        with_card=group(failures.HAD_A_CARD),
        without_card=group(failures.NO_CARD),
        card_came_later=group(failures.CARD_CAME_LATER),
    )


def _summary(by_calls: dict[int, int]) -> Stretches:
    """From the number of stretches by their calls, fewest first. Under 0 are those with no pass."""
    unpassed = by_calls.pop(0, 0)
    calls, so_far = list(by_calls), list(accumulate(by_calls.values()))
    passed = sum(by_calls.values())
    middle = ((passed - 1) // 2, passed // 2)
    return Stretches(
        failures=passed + unpassed,
        passed=passed,
        no_pass_seen=unpassed,
        median_calls=sum(calls[bisect_right(so_far, at)] for at in middle) / 2 if passed else None,
    )
