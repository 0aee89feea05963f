"""What a rollback took out of use returns when it is stored or learned anew."""

from collections.abc import Iterable

from ...protocol.memory import Draft
from ...storage import memories
from ...storage.statements import Statement
from .desk import Desk


def with_drafts(desk: Desk, drafts: Iterable[Draft]) -> list[Statement]:
    statements: list[Statement] = []
    for draft in drafts if memories.any_rolled_back(desk.db, desk.project) else ():
        from .rollback import learned_anew  # Here, because few projects roll back.

        known = memories.known_as(desk.db, desk.project, draft.fingerprint)
        if known and known[1] == "deferred" and draft.tier != "candidate":
            statements += learned_anew(desk, known[0], draft)
    return statements
