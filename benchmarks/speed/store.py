"""A store of a given size, written directly."""

import itertools
import time
from contextlib import contextmanager

from msgspec import convert

from hardwon.actors import note_bodies
from hardwon.actors.privacy.redactor import Redactor
from hardwon.actors.privacy.rules import load_rules
from hardwon.protocol.language.words import remember_more_terms
from hardwon.protocol.memory import Draft, Source
from hardwon.protocol.notes import Note
from hardwon.storage import curation
from tests.lab import eventually

from ..seeding import seeded_project
from ..texts import notes

MOST_EVENTS, SAMPLED = 1_000_000, 1_000


def add_notes(db, project, size):
    """Returns some of them from all over the store, each with its id."""
    redactor, source = (
        Redactor(load_rules()),
        Source(label="import", evidence="reported", at=time.time()),
    )
    remember_more_terms()
    written, sample, step = notes(size), [], size // SAMPLED | 1  # Odd, so that some have an error.
    while some := [convert(note, Note) for note in itertools.islice(written, 5_000)]:
        ready = [note_bodies.ready(note, "/", redactor) for note in some]
        drafts = [
            Draft(
                fingerprint=each.fingerprint,
                tier="knowledge",
                origin="import",
                body=each.body,
                fault=each.fault,
                source=source,
            )
            for each in ready
        ]
        ids = [curation.new_id() for _ in some]
        for statement in curation.add(project, drafts, [each.digested for each in ready], ids):
            db.executemany(*statement)
        sample += [(id_, n) for id_, n in zip(ids, some, strict=True) if int(n.key) % step == 0]
    return sample


@contextmanager
def seeded(size):
    """So many notes, which is the worst case for a prompt, beside ten times as many events and
    what comes of those: records of work, fixes and cases.
    """

    def fill(seeder, shop):
        shop.notes = add_notes(seeder.db, seeder.project, size)
        seeder.fill(events := min(10 * size, MOST_EVENTS), events // 100)

    with seeded_project(fill) as shop:
        eventually(lambda: not shop.cli("jobs")["jobs"], limit_s=600)
        yield shop
