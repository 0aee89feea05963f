"""Whether the database and its index are sound, and making the index anew."""

import sqlite3

from ..protocol.language.words import terms_of
from . import migrations, search

_SAMPLED = 20


def damage(db: sqlite3.Connection) -> str:
    try:
        (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        return str(error)
    return "" if verdict == "ok" else verdict


def is_ours(db: sqlite3.Connection) -> bool:
    """Raises HardwonError if a newer Hardwon wrote it."""
    has_tables = db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'memories'").fetchall()
    return bool(has_tables and migrations.version_of(db))


def index_is_sound(db: sqlite3.Connection) -> bool:
    """Each memory has its entry, and the newest are found by their words."""
    try:
        (is_whole,) = db.execute(
            "SELECT (SELECT count(*) FROM search_docsize) = (SELECT count(*) FROM memories"
            " WHERE id NOT IN (SELECT memory FROM erasures WHERE report IS NOT NULL)"
            " AND (state != 'forgotten' OR id IN (SELECT memory FROM erasures)))"
        ).fetchone()
        newest = search.stored(db, f"1 ORDER BY number DESC LIMIT {_SAMPLED}")
        return is_whole and all(
            search.holds(db, number, search.shelf_of(tier, body), project, term)
            for number, project, (_, tier, body) in newest
            for term in terms_of(body.title)[:1]
        )
    except sqlite3.DatabaseError:
        return False


def rebuild_index(db: sqlite3.Connection) -> None:
    db.execute("INSERT INTO search (search) VALUES ('delete-all')")
    for _, project, entry in search.stored(db, "1"):
        db.executemany(*search.index(project, [entry]))
    db.execute("INSERT INTO search (search) VALUES ('optimize')")
