"""Promoted skills without their gates: written straight to the store, and to the hosts' folders."""

import sqlite3
import time
from contextlib import closing

from hardwon.actors.curator.skills.files import bring_in_line
from hardwon.bridges.hosts import HOSTS
from hardwon.protocol.governance import Decision
from hardwon.protocol.memory import Body, Draft, Source
from hardwon.storage import curation, history, memories, projects, skill_files

from .faults import rows

FOLDERS = [bridge.skills_folder for bridge in HOSTS.values()]


def body_of(name, version=1):
    return Body(
        kind="skill",
        title=name,
        conditions=f'发布: use "{name}" when it is asked for.',
        conclusion=f"Step {version} of {name}: 先盖章.",
    )


def commit(db, statements):
    with db:
        for statement in statements:
            db.executemany(*statement)


def add(db, project, checkout, name, folders=FOLDERS, version=1):
    """Its files are then due."""
    source = Source(label="promotion", evidence="reported", at=time.time())
    fingerprint = f"{name} {source.at}"
    draft = Draft(
        fingerprint=fingerprint,
        tier="skill",
        origin="person",
        body=body_of(name, version),
        fault=None,
        source=source,
    )
    commit(db, curation.add(project, [draft]))
    id_, _ = memories.known_as(db, project, fingerprint)
    commit(db, [skill_files.add(project, id_, str(checkout), folders, name)])
    return id_


def revise(db, project, id_):
    old, now = memories.wherever(db, id_), time.time()
    version = old.revision + 1
    body = body_of(old.body.title, version)
    made = Decision(id=id_, revision=version, state="active", at=now, by="person", action="revised")
    revision = curation.revise(project, old, body, f"{id_} {version}", (), now)
    commit(db, [*revision, history.append(made, f"{id_} {version}", "")])


def store_of(shop):
    return closing(sqlite3.connect(shop.lab.data / "hardwon.db", timeout=30))


def promote(shop, name):
    """In a project that the supervisor knows."""
    with store_of(shop) as db:
        id_ = add(db, projects.find(db, str(shop.path)), shop.path, name)
        commit(db, bring_in_line(db))
    return id_


def loads(shop):
    """Each as (id, version), oldest first."""
    shop.settle()
    return rows(
        shop,
        "SELECT memory, s.revision FROM showings AS s JOIN memories ON id = memory"
        " WHERE form = 'read' AND tier = 'skill' ORDER BY at, s.number",
    )
