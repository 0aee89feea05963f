"""Which memories Hindsight is to have, and in what words."""

import textwrap
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec import json

from ...actors import sharing
from ...protocol import cards
from ...protocol.exchange import Target
from ...protocol.hindsight import MOST_ATTEMPTS, Document
from ...protocol.memory import Memory
from ...protocol.text import digest
from ...storage import hindsight
from .session import Session

MARK = "hardwon_mark"  # By which a document there is known to be this very one.


class Preview(NamedTuple):
    documents: list[Document]
    deletions: list[str]


def belongs(memory: Memory, target: Target) -> bool:
    return target.is_on and memory.tier == "knowledge" and not sharing.why_not(memory)


def document_of(session: Session, memory: Memory, target: Target) -> Document:
    body = session.outward(memory.body)
    text = textwrap.dedent(cards.content(body))
    if not body.fix:  # A card leaves them out, since it is shown right beside them.
        fault = {"Command": body.command, "Error": body.error}
        text += "".join(f"\n{label}: {said}" for label, said in fault.items() if said)
    tags = ("hardwon", f"project:{target.address['project']}")
    metadata = {"revision": str(memory.revision), "evidence": memory.evidence}
    if memory.expires_at:
        metadata["expires_at"] = datetime.fromtimestamp(memory.expires_at, UTC).isoformat()
    metadata[MARK] = digest(text, *tags, json.encode(metadata).decode())
    return Document(id=memory.id, text=text, tags=tags, metadata=metadata)


def of_next_sync(session: Session, target: Target, with_parked: bool) -> Preview:
    documents: list[Document] = []
    deletions = {*hindsight.lapsed(session.db, session.project)}
    for due in (due for page in session.pages("hindsight") for due in page):
        if due.attempts >= MOST_ATTEMPTS and not with_parked:
            continue
        if belongs(due.memory, target):
            documents.append(document_of(session, due.memory, target))
        elif due.copy:
            deletions.add(due.memory.id)
    return Preview(documents, sorted(deletions))


def of_first_sync(session: Session, target: Target) -> Preview:
    before = session.target("hindsight")
    is_same = before and before.identity == target.identity
    knowledge = hindsight.knowledge(session.db, session.project)
    return Preview(
        [document_of(session, each, target) for each in knowledge if belongs(each, target)],
        of_next_sync(session, target, with_parked=True).deletions if is_same else [],
    )
