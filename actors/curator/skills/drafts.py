"""Candidates for a skill: drafts and proposals, and their revisions."""

import sqlite3
from collections.abc import Callable

from msgspec.structs import replace

from ....protocol.errors import HardwonError
from ....protocol.identity import fingerprint_of
from ....protocol.memory import Body, Draft, Intent, Memory
from ....protocol.skill_filings import FileSkill
from ....protocol.skill_text import LONGEST_TEXT
from ....protocol.text import digest
from ....storage import curation, history, memories, skills
from ... import triggers
from .. import admission
from ..context import Plan, RequestContext


def file(context: RequestContext, filing: FileSkill) -> Plan:
    body = _cleaned(context, filing.body)
    admission.check_is_not_barred(context.db, context.project, body)
    return _revise(context, filing, body) if filing.id else _add(context, filing, body)


def _cleaned(context: RequestContext, body: Body) -> Body:
    if len(body.conclusion) + len(body.conditions) > LONGEST_TEXT:
        raise HardwonError(f"The skill is longer than {LONGEST_TEXT:,} characters. Shorten it.")
    description, text = context.clean(body.conditions, body.conclusion)
    intent = body.intent and Intent(
        goal=context.clean(body.intent.goal)[0],
        prohibitions=tuple(context.clean(*body.intent.prohibitions)),
        deliverables=tuple(context.clean(*body.intent.deliverables)),
    )
    return Body(
        kind="skill",
        title=body.title,
        conditions=description,
        conclusion=text,
        intent=intent,
        owner=body.owner,
    )


def _add(context: RequestContext, filing: FileSkill, body: Body) -> Plan:
    # What was promoted once may be a candidate again, for the next version.
    current = skills.current(context.db, context.project, body.title)
    fingerprint = digest(
        fingerprint_of(body), f"{current.id} {current.revision}" if current else ""
    )
    known = memories.known_as(context.db, context.project, fingerprint)
    if known and known.state != "active":
        raise HardwonError(admission.explain(*known))
    first, *others = filing.sources
    draft = Draft(
        fingerprint=fingerprint,
        tier="candidate",
        origin=filing.origin,
        body=body,
        fault=None,
        triggers=frozenset(triggers.of_rule(body)),
        source=first,
    )
    more = curation.add_sources(context.project, [(fingerprint, source) for source in others])
    return Plan([*curation.add(context.project, [draft]), more], _reader(context, fingerprint))


def _revise(context: RequestContext, filing: FileSkill, body: Body) -> Plan:
    old = memories.get(context.db, context.project, filing.id)
    if old.body == body:  # The request has come twice.
        return Plan([], lambda _: old)
    if (old.tier, old.state, old.revision) != ("candidate", "active", filing.revision):
        now = f"at revision {old.revision}" if old.state == "active" else old.state
        raise HardwonError(f"{old.id} is {now} by now, so what was made for it is dropped.")
    first, *others = filing.sources
    own = replace(first, label=f"{first.label}, revision {old.revision + 1}", at=context.now)
    fingerprint = digest(old.id, str(old.revision))  # Its first text may be drafted anew.
    decision = context.decision(replace(old, revision=old.revision + 1), "revised", first.label)
    statements = [
        *curation.revise(
            context.project, old, body, fingerprint, triggers.of_rule(body), context.now
        ),
        curation.add_sources(context.project, [(fingerprint, s) for s in (own, *others)]),
        history.append(replace(decision, by=filing.origin), fingerprint, ""),
    ]
    return Plan(statements, _reader(context, fingerprint))


def _reader(context: RequestContext, fingerprint: str) -> Callable[[sqlite3.Connection], Memory]:
    def read(db: sqlite3.Connection) -> Memory:
        stored = memories.just_added(db, context.project, fingerprint)
        return memories.get(db, context.project, stored.id)

    return read
