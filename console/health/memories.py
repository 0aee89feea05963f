"""What is amiss among a project's memories. It changes nothing.

It reads them all, which in a large store takes longer than the supervisor allows a request.
"""

import sqlite3

from ...actors.retrieval.staleness import checked
from ...protocol.events import Place
from ...protocol.text import count
from ...storage import check_up, erasure, memories, targets
from . import Symptom

_MOST_NAMED = 200


def examine(db: sqlite3.Connection, place: Place) -> list[Symptom]:
    project = place.project
    anchored = (memories.get(db, project, id_) for id_ in check_up.anchored(db, project))
    found = {
        ("erasure", "forgotten and not yet erased", "Run `hardwon stop`, which finishes that."): (
            erasure.unfinished(db)
        ),
        ("disputes", "in open dispute", "Settle each in `hardwon review`."): (
            check_up.disputed(db, project)
        ),
        (
            "sources",
            "with a source that was contradicted or erased",
            "Look at each with `hardwon show`, and revoke what no longer stands.",
        ): check_up.with_broken_sources(db, project),
        (
            "stale",
            "stale in this checkout",
            "If one still holds, use `hardwon edit ID --revision N --reanchor`, or `--when`.",
        ): [memory.id for memory in anchored if checked(memory, place.checkout).stale],
        (
            "duplicates",
            "with an exact duplicate",
            "Keep one of each: `hardwon supersede ID --by ID`.",
        ): [id_ for ids in check_up.duplicates(db, project) for id_ in ids.split()],
        (
            "conditions",
            "with no condition",
            "Unless one always holds, say when: `hardwon edit ID --revision N --when CONDITION`.",
        ): check_up.without_conditions(db, project),
    }
    return _of_syncs(db, project) + [
        Symptom(
            check=check,
            level="fault" if check == "erasure" else "advice",
            text=f"{count(len(ids), 'memory', 'memories')} {what}",
            remedy=remedy,
            ids=ids[:_MOST_NAMED],
        )
        for (check, what, remedy), ids in found.items()
        if ids
    ]


def _of_syncs(db: sqlite3.Connection, project: int) -> list[Symptom]:
    """To be offline is no fault, but meanwhile no revocation comes or goes."""
    statuses = (targets.status(db, project, each) for each in targets.of(db, project).values())
    return [
        Symptom(
            check=each.target.name,
            text=f"The last sync failed. {each.trouble}",
            remedy=f"Try it with `hardwon {each.target.name} sync`.",
        )
        for each in statuses
        if each.target.is_on and each.trouble
    ]
