"""The memories that have changed since a target last had them.

It holds no text, so what is sent is always the memory as it stands. The trigger `fill_outbox` adds
to it in the very transaction of each change.
"""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from ..protocol.exchange import Booking, Copy, Target, TargetName
from ..protocol.memory import Memory
from . import copies, loading
from .memories import NUMBER
from .statements import Statement

_ONE = f"memory = {NUMBER} AND target = ?"
_ADD = """
INSERT INTO outbox (memory, target, project, entry)
SELECT number, :target, project, (SELECT max(h.number) FROM history AS h WHERE memory = m.number)
FROM memories AS m WHERE {} ON CONFLICT DO UPDATE SET attempts = 0, trouble = ''
"""
_IS_COPIED = "EXISTS (SELECT 1 FROM copies WHERE memory = m.number AND target = :target)"
_IS_COVERED = """
project = :project AND state = 'active' AND tier IN ('recovery', 'knowledge', 'skill')
AND instr(:rule, tier) AND origin != 'teammate' AND hold IS NULL
"""


class Due(NamedTuple):
    number: int
    memory: Memory
    copy: Copy | None  # None if nothing of it was ever sent.
    entry: int  # The last of its history.
    attempts: int


def page(
    db: sqlite3.Connection, project: int, target: TargetName, after: int, limit: int
) -> list[Due]:
    """`after` is the number of the last memory of the page before."""
    rows = db.execute(
        "SELECT memory, entry, attempts FROM outbox"
        " WHERE target = ? AND memory > ? AND +project = ? ORDER BY memory LIMIT ?",
        (target, after, project, limit),
    ).fetchall()
    found = loading.load(db, [row[:1] for row in rows])
    return [
        Due(number, memory, copies.find(db, target, memory.id), entry, attempts)
        for (number, entry, attempts), memory in zip(rows, found, strict=True)
    ]


def newly_covered(db: sqlite3.Connection, project: int, target: Target) -> Iterable[Memory]:
    """What a rule would add. `sharing.why_not` still has its say."""
    select = f"SELECT number FROM memories AS m WHERE {_IS_COVERED} AND NOT {_IS_COPIED} ORDER BY 1"
    for row in db.execute(select, _of_rule(project, target)).fetchall():
        yield from loading.load(db, [row])


def holds(db: sqlite3.Connection, target: TargetName, id_: str, after: int = 0) -> bool:
    """A change that is later than that entry of its history."""
    select = f"SELECT 1 FROM outbox WHERE {_ONE} AND entry > ?"
    return bool(db.execute(select, (id_, target, after)).fetchall())


def newest_entries(db: sqlite3.Connection) -> dict[int, int]:
    """For each project that has a target on. It is 0 if nothing is due."""
    select = (
        "SELECT project, coalesce((SELECT max(entry) FROM outbox WHERE project = t.project), 0)"
        " FROM targets AS t WHERE is_on"
    )
    return dict(db.execute(select))


def _of_rule(project: int, target: Target) -> dict[str, object]:
    return {"project": project, "target": target.name, "rule": " ".join(target.rule)}


def follow_rule(project: int, target: Target) -> list[Statement]:
    """What an earlier rule covered, and was not sent yet, stays here."""
    uncover = (
        "DELETE FROM outbox WHERE project = :project AND target = :target AND NOT EXISTS ("
        "SELECT 1 FROM copies WHERE memory = outbox.memory AND target = :target)"
    )
    cover = _ADD.format(f"{_IS_COVERED} AND NOT {_IS_COPIED}")
    return [Statement(sql, [_of_rule(project, target)]) for sql in (uncover, cover)]


def add(project: int, target: TargetName, ids: Iterable[str]) -> Statement:
    return Statement(
        _ADD.format("id = :id AND project = :project"),
        [{"project": project, "target": target, "id": id_} for id_ in ids],
    )


def add_all_copied(project: int, target: TargetName) -> Statement:
    add_them = _ADD.format(f"project = :project AND {_IS_COPIED}")
    return Statement(add_them, [{"project": project, "target": target}])


def remove(target: TargetName, entries: Iterable[tuple[str, int]]) -> Statement:
    """Each unless it has changed since that entry of its history."""
    rows = [(id_, target, entry) for id_, entry in entries]
    return Statement(f"DELETE FROM outbox WHERE {_ONE} AND entry <= ?", rows)


def book(target: TargetName, bookings: list[Booking]) -> list[Statement]:
    attempts, unsent, settled, failed = (
        [each for each in bookings if each.step == step]
        for step in ("attempt", "unsent", "settled", "failed")
    )
    return [
        copies.begin(target, (each.id for each in attempts)),
        Statement(
            f"UPDATE outbox SET attempts = attempts + 1 WHERE {_ONE} AND entry = ?",
            [(each.id, target, each.entry) for each in attempts],
        ),
        Statement(
            f"UPDATE outbox SET attempts = max(attempts - 1, 0) WHERE {_ONE} AND entry = ?",
            [(each.id, target, each.entry) for each in unsent],
        ),
        Statement(
            f"UPDATE outbox SET trouble = ? WHERE {_ONE} AND entry = ?",
            [(each.trouble, each.id, target, each.entry) for each in failed],
        ),
        copies.save(target, ((each.id, each.copy) for each in settled if each.copy)),
        copies.drop(target, (each.id for each in settled if not each.copy)),
        remove(target, ((each.id, each.entry) for each in settled)),
    ]
