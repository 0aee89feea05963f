"""`backup` and `restore-backup`."""

import math
import sqlite3
from argparse import Namespace
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from ...protocol.errors import HardwonError, for_people_only
from ...protocol.governance import Govern
from ...protocol.text import count
from ...storage import backups, upkeep
from ..client import Client
from ..home import database_file
from ..maintenance import read_only
from ..output import report


def backup(args: Namespace) -> None:
    client, file = Client.here(), Path(args.file)
    for_people_only(client.by, "copy the memory of all projects")
    client.settle()
    backups.make(database_file(client.home), file)
    report(args, {"file": str(file.resolve())}, f"Copied the memory of all projects to {file}.")


def restore_backup(args: Namespace) -> None:
    client, file = Client.here(), Path(args.file)
    for_people_only(client.by, "restore a backup")
    database = database_file(client.home)
    incoming = database.with_suffix(".restoring")
    withdrawn: list[tuple[str, str, str]] = []
    try:
        _copy_if_sound(file, incoming)
        with client.without_supervisor():
            aside = backups.set_aside(database, "replaced") if database.exists() else None
            incoming.rename(database)
    finally:
        incoming.unlink(missing_ok=True)
    if aside:
        with suppress(sqlite3.Error), read_only(aside) as db:  # It may be the damaged one.
            withdrawn = upkeep.withdrawals(db)
    again = _withdraw_again(client, withdrawn)
    report(
        args,
        {"previous": aside and str(aside), "withdrawn_again": again},
        f"Restored {file}." + (f" The database that it replaces is now {aside}." if aside else ""),
        *[f"Revoked or forgot again: {count(len(again), 'memory', 'memories')}."] * bool(again),
    )


def _copy_if_sound(file: Path, copy: Path) -> None:
    file.stat()
    copy.unlink(missing_ok=True)
    copy.touch(0o600)
    try:
        with read_only(file) as source, closing(sqlite3.connect(copy)) as db:
            source.backup(db)
            damage = upkeep.damage(db) or ("" if upkeep.is_ours(db) else "it has other tables")
    except sqlite3.Error as error:
        damage = str(error)
    if damage:
        raise HardwonError(f"{file} is no sound backup of Hardwon: {damage}. Nothing was changed.")


def _withdraw_again(client: Client, withdrawn: list[tuple[str, str, str]]) -> list[str]:
    """A backup is no way back for what was revoked or forgotten after it was made."""
    again: list[str] = []
    client.status()
    for id_, state, root in withdrawn:
        action = "revoke" if state == "revoked" else "forget"
        with suppress(HardwonError):  # The backup does not have it, or has it withdrawn.
            request = Govern(id=id_, action=action, reason="As before the backup was restored.")
            again.append(replace(client, cwd=root).govern(request).id)
    client.stop(wait_s=math.inf)
    return again
