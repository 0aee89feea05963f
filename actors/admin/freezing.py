"""From the cases that are due to the next packet."""

import math
import os
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec import json

from ...protocol.cases import Case
from ...protocol.messages import Wait
from ...protocol.packets import Contents, Packet
from ...storage import batches, memories, packets
from ...storage.statements import Statement
from . import cutting
from .budget import tokens_in
from .comparisons import knowledge_for
from .consents import Consent, Resources, model_for
from .cutting import Subject
from .instructions import LONGEST_INSTRUCTIONS, WIDEST_SCHEMA
from .packing import Packing
from .stages import NOTHING_NEW

_FOR_KNOWLEDGE = 0.2  # Of the room, at least.


class Frozen(NamedTuple):
    result: Packet | Wait
    statements: Sequence[Statement] = ()  # A dry run leaves them unwritten.


def _fixed_tokens(resources: Resources, consent: Consent) -> int:
    overhead = resources.providers[consent.reviewer.provider].overhead
    return overhead + tokens_in(LONGEST_INSTRUCTIONS) + tokens_in(json.encode(WIDEST_SCHEMA))


def freeze(
    db: sqlite3.Connection,
    resources: Resources,
    consent: Consent,
    cases: list[Case],
    now: float,
) -> Frozen:
    project, reviewer = consent.project, consent.reviewer
    model_of = {case.id: model_for(db, consent, case.conversation) for case in cases}
    model = next(filter(None, model_of.values()), reviewer.model)
    if cases and not model and reviewer.rule != "default":
        return Frozen(Wait(f"{reviewer.provider} has not said which model it used", math.inf))
    terms = consent.terms
    affordable = min(terms.daily, resources.settings.admin_daily_tokens) - terms.batch_output
    room = min(terms.batch_input, affordable) - _fixed_tokens(resources, consent)
    packing = Packing(db, project, int(room * (1 - _FOR_KNOWLEDGE)))
    subjects = (cutting.of_case(db, consent, c) for c in cases if model_of[c.id] == model)
    all_fit = packing.fill(chain(subjects, _documents(db, consent)))
    parking = packets.park(project, packing.parked)
    left = [c.id for c in cases if packets.key_of(c) not in packing.parked]
    if not packing.cases:
        if not all_fit:
            return Frozen(
                Wait("the limits on tokens leave no room for evidence", math.inf), [parking]
            )
        return Frozen(Wait("more cases are to be looked at") if left else NOTHING_NEW, [parking])
    packed, evidence, origins = packing.in_order()
    room = packing.room + int(room * _FOR_KNOWLEDGE)
    knowledge = knowledge_for(db, project, packing.disputed, (evidence, origins), room)
    finishes = {subject.id: subject.revision for subject in packing.finished}
    packet = Packet(
        id=f"r_{os.urandom(6).hex()}",
        project=project,
        at=now,
        consent=consent.name,
        model=model,
        publish=consent.terms.publish,
        summaries=consent.terms.summaries,
        contents=Contents(knowledge=knowledge, evidence=evidence, cases=packed),
        origins=origins,
        finishes=finishes,
        rest=[id_ for id_ in left if id_ not in finishes],
    )
    keys = [*packing.keys, *(subject.key for subject in packing.finished)]
    return Frozen(packet, [parking, *packets.add(packet, keys)])


def _documents(db: sqlite3.Connection, consent: Consent) -> Iterator[Subject]:
    for id_ in batches.documents_of(db, consent.batch) if consent.batch else ():
        if not packets.was_sent(db, consent.project, id_):
            yield cutting.of_document(memories.get(db, consent.project, id_))
