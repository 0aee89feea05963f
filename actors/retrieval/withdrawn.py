"""Keep withdrawn words from reaching an agent inside something that is itself still active."""

import sqlite3
from collections.abc import Callable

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
    why = record.tier == "work" and _echo_finder(db, project)(record)
    return replace(record, stale=(why,)) if why else record


def without_echoes(db: sqlite3.Connection, project: int, found: list[Memory]) -> list[Memory]:
    """An agent may not read such a record, and its title alone may hold the outdated words."""
    if not any(memory.tier == "work" for memory in found):
        return found
    echo_in = _echo_finder(db, project)
    return [memory for memory in found if memory.tier != "work" or not echo_in(memory)]


def _echo_finder(db: sqlite3.Connection, project: int) -> Callable[[Memory], str]:
    """What a record is compared with is read once, for all the results of a search."""
    withdrawn: list[tuple[str, str, Traces, Traces]] = []
    for id_, why in bans.latest(db, project, _MOST_COMPARED):
        bodies = memories.bodies(db, id_)
        old, current = (bodies[:-1], bodies[-1:]) if why == "revised" else (bodies, [])
        withdrawn.append((id_, why, Traces([b for b in old if not b.fix]), Traces(current)))
    orders = memories.orders(db, project)

    def echo_in(record: Memory) -> str:
        text = record.body.conclusion
        for id_, why, old, current in withdrawn:
            if id_ != record.id and old.are_in(text) and not current.are_in(text):
                return f"it repeats {id_}, which was {why} since"
        for order in orders:
            newer = overruling(db, project, order) if order.body.conclusion in text else None
            if newer and newer.body.conclusion not in text:
                return f"it has an order that {newer.id} overrules"
        return ""

    return echo_in
