"""What was shown, what agents said that they used, and what followed. None proves another."""

from msgspec import Struct


class Stretches(Struct, frozen=True, kw_only=True):
    """Each runs from an agent's first failure with a fault to its pass, if one was seen."""

    failures: int
    passed: int
    no_pass_seen: int
    median_calls: float | None  # Of those that passed.


class Followed(Struct, frozen=True, kw_only=True):
    counted_since: float | None  # If the window holds a time in which these were not yet counted.
    with_card: Stretches
    without_card: Stretches
    card_came_later: Stretches  # Midway, so that they belong to neither.


class Effects(Struct, frozen=True, kw_only=True):
    days: int  # Up to today, by the local calendar.
    since: float
    shown: int
    declared_used: int
    followed: Followed
