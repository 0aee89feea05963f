"""Make an entry of the hub's log fit to be stored. Whoever may write there could put anything."""

import re

from msgspec import ValidationError, convert, json
from msgspec.structs import replace

from ...actors import sharing, triggers
from ...actors.privacy.redactor import Redactor
from ...actors.shell.risk import risk_of
from ...bridges.hub.log import Entry
from ...protocol.exchange import Arrival, Change, Content, in_range
from ...protocol.identity import fingerprint_of
from ...protocol.memory import LONGEST_TITLE, RECORD_KINDS, Body, Hold
from ...protocol.skill_text import is_name
from ...protocol.text import digest, one_line
from ...storage import curation

_decode = json.Decoder(Content).decode

_MOST_TIMES = 10**9


def mark_of(body: Body) -> str:
    return digest(json.encode(body).decode())


def arrival_of(entry: Entry, redactor: Redactor) -> Arrival:
    """Of one that is unfit the version still counts, or no revocation could follow it."""
    is_dated = entry.made_at == in_range(entry.made_at)
    dates = {
        "made_at": entry.made_at if is_dated else entry.position / 1e6,  # By the hub's clock.
        "expires_at": entry.expires_at and in_range(entry.expires_at),
    }
    try:
        fields = entry._asdict() | dates | {"content": None}
        change = convert(fields, Change)
    except ValidationError:
        return Arrival(position=entry.position)
    if change.reason:
        change = replace(change, reason=sharing.cleaned_texts([change.reason], redactor)[0])
    arrival = Arrival(
        position=entry.position,
        change=change,
        is_last=entry.is_last,
        author=_name(entry.author),
        written_by=_name(entry.written_by),
    )
    if not entry.content:
        return arrival
    if not (content := _content_of(entry.content, change)):
        return replace(arrival, is_unfit=True, mark=digest(entry.content))
    arrival = replace(arrival, mark=mark_of(content.body))
    if not entry.is_last:
        return arrival
    body = sharing.cleaned(content.body, redactor)
    if len(body.title) > LONGEST_TITLE:
        body = replace(body, title=one_line(body.title, LONGEST_TITLE))
    fingerprint = content.fix_key if body.fix else fingerprint_of(body)
    return replace(
        arrival,
        change=replace(change, content=replace(content, body=body)),
        fingerprint=digest(change.id) if body.kind == "skill" else fingerprint,
        digested=curation.digested(body, fingerprint),
        triggers=frozenset(triggers.of_rule(body)),
        hold=_hold_on(body),
    )


def _content_of(text: str, change: Change) -> Content | None:
    try:
        content = _decode(text)
    except (ValueError, RecursionError):
        return None
    return content if is_sound(content, change.tier) else None


def is_sound(content: Content, tier: str) -> bool:
    body = content.body
    return (
        body.kind not in RECORD_KINDS
        and bool(body.conclusion or body.fix)
        and (body.kind == "skill") == (tier == "skill")
        and (body.kind != "skill" or is_name(body.title))
        and (body.kind == "fix") == bool(body.fix) == bool(content.fix_key)
        and (tier != "recovery" or bool(body.fix))
        and 0 <= content.worked <= content.tried < _MOST_TIMES
        and all(re.fullmatch(r"\w{0,64}", key) for key in (content.fault or "", content.fix_key))
        and all(re.fullmatch(r"\w{0,64}", hash_) for hash_ in body.files.values())
    )


def _hold_on(body: Body) -> Hold | None:
    """A teammate's approval does not count here."""
    if body.kind == "skill":
        return "is a teammate's skill"
    if not (fix := body.fix):
        return None
    commands = [step for step in (*fix.steps, fix.passed_as) if isinstance(step, str)]
    added = [line for step in fix.steps if not isinstance(step, str) for line in step.added]
    return risk_of(commands, added)


def _name(role: str) -> str:
    """It stands in a card's headline, among Hardwon's own words."""
    return re.sub(r"[^\w.@-]", "_", role)[:63]
