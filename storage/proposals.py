"""Revisions and revocations that somebody proposed, and that a person has to decide."""

import sqlite3

from msgspec import json

from ..protocol.errors import HardwonError
from ..protocol.governance import Proposal
from .statements import Statement

_decode = json.Decoder(Proposal).decode


def is_proposal(id_: str) -> bool:
    return id_.startswith("p_")


def save(project: int, proposal: Proposal) -> Statement:
    row = (
        proposal.id,
        project,
        proposal.request.id,
        proposal.state,
        json.encode(proposal).decode(),
    )
    return Statement("INSERT OR REPLACE INTO proposals VALUES (?, ?, ?, ?, ?)", [row])


def carry_conflicts_over(memory: str, revision: int) -> Statement:
    """A teammate's next edit settles no conflict: nobody there has seen the other text."""
    return Statement(
        "UPDATE proposals SET body = json_set(body, '$.request.revision', ?2) WHERE memory = ?1"
        " AND json_extract(body, '$.restores')"
        " AND json_extract(body, '$.request.revision') = ?2 - 1",
        [(memory, revision)],
    )


def find(db: sqlite3.Connection, project: int, id_: str) -> Proposal | None:
    select = "SELECT body FROM proposals WHERE id = ? AND project = ?"
    return next((_decode(body) for (body,) in db.execute(select, (id_, project))), None)


def get(db: sqlite3.Connection, project: int, id_: str) -> Proposal:
    if proposal := find(db, project, id_):
        return proposal
    raise HardwonError(f"This project has no proposal {id_}. List them with `hardwon review`.")


def in_state(db: sqlite3.Connection, project: int, state: str) -> list[Proposal]:
    """But for those whose memory has been revised or withdrawn since, which settled them."""
    rows = db.execute(
        "SELECT body FROM proposals AS p CROSS JOIN memories AS m ON m.id = memory"
        " WHERE p.project = ? AND p.state = ? AND m.state NOT IN ('revoked', 'forgotten')"
        " AND m.revision = json_extract(body, '$.request.revision') ORDER BY p.rowid",
        (project, state),
    )
    return [_decode(body) for (body,) in rows]
