"""Are the database, its index, the spool and the actors in order?"""

from collections.abc import Iterator
from functools import partial

from ...protocol.messages import LOSSES, Status
from ...protocol.text import count
from ...storage import backups, integrity
from ..client import Client
from ..home import database_file
from ..maintenance import read_only, transaction
from . import Finding, advice, fault, ok


def examine_database(client: Client, is_served: bool) -> Iterator[Finding]:
    if not (file := database_file(client.home)).exists():
        return
    with read_only(file) as db:
        damage = integrity.damage(db)
        needs_an_index = is_served and not damage and not integrity.index_is_sound(db)
    if damage:
        remedy = (
            "moves it to backups/ and begins a new one. `hardwon restore-backup` is the other way."
        )
        yield fault("database", f"{file} is damaged: {damage}", remedy, partial(_set_aside, client))
    elif needs_an_index:
        text = "The text index does not match the memories"
        yield fault("index", text, "rebuilds it.", partial(_rebuild_index, client))
    elif is_served:
        yield ok("database", "The database and its index are sound")


def _set_aside(client: Client) -> None:
    with client.without_supervisor():
        backups.set_aside(database_file(client.home), "damaged")


def _rebuild_index(client: Client) -> None:
    with transaction(client) as db:
        integrity.rebuild_index(db)


def examine_status(status: Status) -> Iterator[Finding]:
    yield ok("socket", f"The supervisor, pid {status.pid}, answers on its socket")
    if status.is_off:
        yield advice("project", "Hardwon is off in this project", "`hardwon on` resumes it.")
    for actor, cause in status.troubles.items():
        yield fault(
            "actors",
            f"The {actor} failed lately: {cause}",
            "See hardwon.log; `hardwon stop` restarts all.",
        )
    if status.pending:
        yield advice(
            "spool",
            f"{count(status.pending, 'event')} still to be learned from",
            "See `hardwon status` later.",
        )
    if status.set_aside:
        remedy = (
            "hardwon.log has the cause. Rename a file in spool/ from .aside to .0 to try it again."
        )
        yield advice(
            "spool", f"{count(status.set_aside, 'event')} set aside after three crashes", remedy
        )
    for cause, number in status.lost.items():
        text = f"Not recorded: {count(number, 'payload')} {LOSSES.get(cause, cause)}"
        yield advice("spool", text, f"They are gone. Delete spool/lost-{cause} to count afresh.")
