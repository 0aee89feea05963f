"""Store a memory as the team has it now, with its revision, its bans and its disputes."""

from msgspec.structs import replace

from ....protocol.identity import fingerprint_of
from ....protocol.memory import Body, Memory, Source
from ....protocol.text import digest
from ....storage import bans, cases, curation, erasure, memories
from ....storage.statements import Statement
from ... import triggers
from .. import admission
from ..context import RequestContext


def put(
    context: RequestContext,
    old: Memory,
    new: Memory,
    twins: list[Memory],
    source: Source | None = None,
) -> list[Statement]:
    db, project = context.db, context.project
    bodies, fingerprint = memories.bodies(db, old.id), memories.fingerprint(db, old)
    statements: list[Statement] = []
    if new.revision != old.revision and source:
        bodies.append(new.body)
        if not new.body.fix and new.tier != "skill":
            is_taken = memories.known_as(db, project, fingerprint := fingerprint_of(new.body))
            fingerprint = digest(old.id) if is_taken else fingerprint
        keys = triggers.of_rule(new.body)
        statements = curation.revise(project, old, new.body, fingerprint, keys, source.at)
        if not new.body.fix:  # The sources of a fix are the times that it was tried.
            statements += [
                curation.save(replace(new, state="active")),  # A revoked one gains no source.
                curation.add_sources(project, [(fingerprint, source)]),
            ]
    return statements + settle(context, new, bodies, fingerprint, twins)


def settle(
    context: RequestContext, new: Memory, bodies: list[Body], fingerprint: str, twins: list[Memory]
) -> list[Statement]:
    has_heir = new.state == "superseded" and any(twin.state == "active" for twin in twins)
    banned = () if has_heir else admission.bans_of(new, bodies, fingerprint)
    return [
        curation.save(new),
        *bans.replace(context.project, new.id, banned),
        *[cases.settle_disputes(new.id)] * (new.state != "disputed"),
        *[erasure.order(new.id)] * (new.state == "forgotten"),
    ]
