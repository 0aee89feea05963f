"""Keep withdrawn words from reaching an agent inside something that is itself still active."""

import sqlite3

from msgspec.structs import replace

from ...protocol.identity import claim_of, setting_of
from ...protocol.memory import Memory
from ...storage import bans, loading, memories, search
from ..prompts.subjects import rivals_of, share_a_subject, subject_of
from ..traces import Traces

_MOST_COMPARED = 200
_MOST_RIVALS = 8


def is_withdrawn(db: sqlite3.Connection, project: int, sentence: str) -> bool:
    return bool(bans.against(db, project, claim_of(sentence), "", ()))


def is_withdrawn_here(db: sqlite3.Connection, project: int, memory: Memory) -> bool:
    """A personal lesson stays active when the same words are withdrawn in one project."""
    if memory.scope != "everywhere":
        return False
    claim, setting = claim_of(memory.body.conclusion), setting_of(memory.body, memory.fault)
    return bool(bans.against(db, project, claim, "", setting))


def overruling(db: sqlite3.Connection, project: int, order: Memory) -> Memory | None:
    """A later order on its subject, or a later note that a person stands behind."""
    subject = subject_of(said := order.body.conclusion)
    alike = search.likely(db, project, sorted(rivals_of(subject) | subject), _MOST_RIVALS)
    notes = (m for m in loading.load(db, [(n,) for n in alike]) if m.tier == "knowledge")
    others = [
        *memories.orders(db, project),
        *(m for m in notes if m.state == "active" and not m.unverified),
    ]
    newer = (other for other in others if other.last_at > order.last_at)
    return next((other for other in newer if share_a_subject(said, other.body.conclusion)), None)


def with_echoes(db: sqlite3.Connection, project: int, record: Memory) -> Memory:
    """A record of work is stale if it repeats what was withdrawn or corrected since."""
    for id_, why in bans.latest(db, project, _MOST_COMPARED) if record.tier == "work" else ():
        bodies = memories.bodies(db, id_)
        outdated = [body for body in bodies[: -1 if why == "revised" else None] if not body.fix]
        is_current = why == "revised" and Traces(bodies[-1:]).are_in(record.body.conclusion)
        if id_ != record.id and not is_current and Traces(outdated).are_in(record.body.conclusion):
            return replace(record, stale=(f"it repeats {id_}, which was {why} since",))
    for order in memories.orders(db, project) if record.tier == "work" else ():
        is_repeated = order.body.conclusion in record.body.conclusion
        newer = overruling(db, project, order) if is_repeated else None
        if newer and newer.body.conclusion not in record.body.conclusion:
            return replace(record, stale=(f"it has an order that {newer.id} overrules",))
    return record
