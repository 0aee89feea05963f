"""What a rollback took out of use returns when it is stored or learned anew."""

from collections.abc import Iterable

from ...protocol.memory import Draft
from ...storage import memories
from ...storage.statements import Statement
from .context import RequestContext


def with_drafts(context: RequestContext, drafts: Iterable[Draft]) -> list[Statement]:
    statements: list[Statement] = []
    for draft in drafts if memories.any_rolled_back(context.db, context.project) else ():
        from .releases.rollback import learned_anew  # Here, because few projects roll back.

        known = memories.known_as(context.db, context.project, draft.fingerprint)
        if known and known.state == "deferred" and draft.tier != "candidate":
            statements += learned_anew(context, known.id, draft)
    return statements
