"""Make an entry of the hub's log fit to be stored. Whoever may write there could put anything."""

import re

from msgspec import ValidationError, convert, json
from msgspec.structs import replace

from ...actors import sharing, triggers
from ...actors.curator.notes import LONGEST_TITLE
from ...actors.privacy.redactor import Redactor
from ...actors.shell.risk import risk_of
from ...bridges.hub.log import Entry
from ...protocol.exchange import Arrival, Change, Content
from ...protocol.identity import fingerprint_of
from ...protocol.memory import ARCHIVE_KINDS, WORK_KINDS, Body, Hold
from ...protocol.skill_text import is_name
from ...protocol.text import digest, one_line
from ...storage import curation

_decode = json.Decoder(Content).decode

_LAST_DATE = 2**35  # Later ones cannot be printed everywhere.
_MOST_TIMES = 10**9
_NEVER_SHARED = {*WORK_KINDS, *ARCHIVE_KINDS} - {"rule"}


def mark_of(body: Body) -> str:
    return digest(json.encode(body).decode())


def arrival_of(entry: Entry, redactor: Redactor) -> Arrival:
    """One that cannot be read is passed over, so that it holds up nobody."""
    try:
        fields = entry._asdict() | {"content": None}
        change = convert(fields, Change)
    except ValidationError:
        return Arrival(position=entry.position)
    if not all(0 <= at < _LAST_DATE for at in (change.made_at, change.expires_at or 0)):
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
    content = _content_of(entry.content, change) if entry.content else None
    if not content:  # A withdrawal counts even so.
        return (
            arrival
            if change.state != "active" or not entry.content
            else replace(arrival, change=None)
        )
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
    body = content.body
    is_sound = (
        body.kind not in _NEVER_SHARED
        and bool(body.conclusion or body.fix)
        and (body.kind == "skill") == (change.tier == "skill")
        and (body.kind != "skill" or is_name(body.title))
        and (body.kind == "fix") == bool(body.fix) == bool(content.fix_key)
        and (change.tier != "recovery" or bool(body.fix))
        and 0 <= content.worked <= content.tried < _MOST_TIMES
        and all(re.fullmatch(r"\w{0,64}", key) for key in (content.fault or "", content.fix_key))
        and all(re.fullmatch(r"\w{0,64}", hash_) for hash_ in body.files.values())
    )
    return content if is_sound else None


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
