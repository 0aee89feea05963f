"""Whether a call may be made now. These are plain functions of the ledger and the time."""

import math
import sqlite3
from itertools import takewhile

from msgspec import json

from ...protocol.messages import Wait
from ...protocol.provider import Inquiry
from ...storage import ledger
from .consents import Consent, Resources

_DAY_S = 86_400
BYTES_A_TOKEN = 3  # Code and Chinese come to about that, and English to more.
FIRST_RETRY_S, LONGEST_RETRY_S = 60, 3600


def tokens_in(text: str | bytes) -> int:
    data = text.encode() if isinstance(text, str) else text
    escapes = 5 * data.count(b"@")  # A host's program is sent each as six characters.
    return (len(data) + escapes) // BYTES_A_TOKEN + 1


def tokens_to_reserve(resources: Resources, consent: Consent, asked: Inquiry) -> int:
    sent = sum(map(tokens_in, (asked.instructions, asked.packet, json.encode(asked.schema))))
    return resources.providers[consent.reviewer.provider].overhead + sent + asked.most_output


def start_of_day(now: float) -> float:
    return now // _DAY_S * _DAY_S


def wait_for_tokens(
    db: sqlite3.Connection, consent: Consent, needed: int, cap: int, now: float
) -> Wait | None:
    today = start_of_day(now)
    for project, limit, whose in (
        (consent.project, consent.terms.daily, "budget"),
        (None, cap, "budget of all projects"),
    ):
        if needed > limit:
            return Wait(f"a call needs {needed:,} tokens, and the {whose} is {limit:,}", math.inf)
        if ledger.spent(db, project, today) + needed > limit:
            return Wait(f"{whose} spent until 00:00 UTC", today + _DAY_S)
    return None


def wait_after_failures(db: sqlite3.Connection, consent: Consent, now: float) -> Wait | None:
    provider = consent.reviewer.provider
    calls = [c for c in ledger.latest(db, consent.project, provider, 10) if c.ending != "released"]
    if not (failed := list(takewhile(lambda call: call.ending != "answered", calls))):
        return None
    until = failed[0].ended_at + min(FIRST_RETRY_S * 2 ** (len(failed) - 1), LONGEST_RETRY_S)
    return Wait(f"{provider}: {failed[0].reason}", until) if now < until else None


def is_used_up(db: sqlite3.Connection, consent: Consent, now: float) -> bool:
    """A review of history has limits of its own, which no midnight renews."""
    if not (review := consent.history):
        return False
    since = review.reviewer.since
    made = ledger.count_paid(db, consent.project, review.batch, since)
    return made >= review.calls or now >= since + review.limit_s
