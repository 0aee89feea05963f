"""`backup` and `restore-backup`."""

import math
import sqlite3
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ...protocol.errors import HardwonError, for_people_only
from ...protocol.exchange import TO_RESUME
from ...protocol.governance import Govern
from ...protocol.messages import Dossier, Show
from ...protocol.text import count
from ...storage import (
    backups,
    erasure,
    integrity,
    migrations,
    opening,
    policies,
    projects,
    skill_files,
    targets,
    whole_projects,
)
from .. import withdrawals
from ..client import Client
from ..home import database_file
from ..maintenance import read_only, transaction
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
    try:
        _copy_if_sound(file, incoming)
        # Its ledger lacks what was spent since, and the admin may have been switched off since.
        with closing(opening.connect(incoming)) as db:
            migrations.migrate(db)
            had_admin, had_targets = policies.switch_off(db), targets.switch_off(db)
        with client.without_supervisor():
            aside = backups.set_aside(database, "replaced") if database.exists() else None
            incoming.rename(database)
    finally:
        incoming.unlink(missing_ok=True)
    again = _withdraw_again(client)
    replaced = f" The database that it replaces is now {aside}." if aside else ""
    lines = [f"Restored {file}.{replaced}"]
    if again:
        lines.append(f"Withdrew again: {count(len(again), 'memory', 'memories')}.")
    if had_admin:
        lines.append("The admin is now off in all projects; `hardwon admin enable` resumes it.")
    if had_targets:
        lines.append(f"Syncing is now off in all projects; {TO_RESUME}.")
    report(args, {"previous": aside and str(aside), "withdrawn_again": again}, *lines)


def _copy_if_sound(file: Path, copy: Path) -> None:
    file.open("rb").close()  # SQLite does not say why it cannot.
    copy.unlink(missing_ok=True)
    copy.touch(0o600)
    try:
        with read_only(file) as source, closing(sqlite3.connect(copy)) as db:
            source.backup(db)
            damage = integrity.damage(db) or (
                "" if integrity.is_ours(db) else "it has other tables"
            )
    except sqlite3.Error as error:
        damage = str(error)
    if damage:
        raise HardwonError(f"{file} is no sound backup of Hardwon: {damage}. Nothing was changed.")


def _withdraw_again(client: Client) -> list[str]:
    """A backup is no way back for what was withdrawn or erased after it was made."""
    withdrawn = withdrawals.entries(client.home)
    with transaction(client) as db:
        for project in projects.listed(db):
            erased_at = max(
                (withdrawals.erased_at(client.home, r) for r in project.roots), default=0
            )
            if erased_at and projects.began_at(db, project.id) < erased_at:
                whole_projects.delete_project(db, project.id)
                db.executemany(*erasure.order_remains(f"project {project.id}"))
        db.executemany(*skill_files.make_all_due())  # They may be of a later version.
        folders = {id_: projects.folder_of_memory(db, id_) for id_ in withdrawn}
    again: list[str] = []
    for id_, folder in folders.items():
        if not folder:
            continue
        there, state = replace(client, cwd=folder), withdrawn[id_].state
        if action := withdrawals.again(there.about_project(Show(id=id_), Dossier).memory, state):
            reason = f"It was {state} before the backup was restored."
            again.append(there.govern(Govern(id=id_, action=action, reason=reason)).id)
    replace(client, cwd="/").status()
    client.stop(wait_s=math.inf)  # It erases as it leaves.
    return again
