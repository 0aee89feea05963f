"""A case as the pieces of evidence that are worth a model's reading."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from ...protocol import cards
from ...protocol.cases import Case
from ...protocol.events import Edited, Event, Prompted, Ran, Stopped
from ...protocol.memory import Memory
from ...protocol.packets import EvidenceItem, EvidenceKind, Provenance
from ...storage import cases, journal, packets
from ..faults.excerpt import excerpt
from ..patterns import words
from ..prompts.typed import only_goes_on
from ..shell.parts import parts_of
from .consents import Consent

LONGEST_PIECE = 1_000  # Characters. It must fit the smallest packet, also in Chinese.
_OUTPUT_OF_A_PASS = 400
_MOST_REMINDERS = 6
_LONGEST_CHATTER = 100
_STATUS = words("""
    status progress update any done finished complete ready still going running working waiting yet
    now eta stuck thanks thank sure ok okay great good nice all everything how what where is are am
    it that s m re i you we on the so far
    进 度 状 态 完 成 好 了 吗 呢 的 怎 么 样 如 何 谢 还 在 已""")


class Piece(NamedTuple):
    key: str  # What is paid for once. The last piece of a text has the key of the whole.
    item: EvidenceItem
    origin: Provenance
    whole: str  # The key of the text that it is part of.
    parts: int = 1


class Subject(NamedTuple):
    """A case, or a section of a document."""

    key: str
    id: str
    revision: int
    kind: str
    pieces: Iterable[Piece]  # With those that were sent before.
    memory: str = ""
    parked: str = ""


def of_case(db: sqlite3.Connection, consent: Consent, case: Case) -> Subject:
    since = 0 if consent.batch else consent.reviewer.since
    entries = [
        entry
        for entry in cases.entries_of(db, case)
        if consent.covers(entry.conversation, entry.at)
    ]
    if case.kind == "delivery":
        # What was said in the turns between the changes belongs to the stage too.
        conversations = dict.fromkeys(entry.conversation for entry in entries)
        events: Iterable[Event] = chain.from_iterable(
            packets.unsent_events(db, consent.project, each, since) for each in conversations
        )
    else:
        events = journal.read(db, sorted({seq for entry in entries for seq in entry.events}))
    is_open_ended = case.kind == "failure" and all(e.outcome != "success" for e in events)
    reports = (
        piece
        for entry in entries
        if entry.text and (case.memory or not _is_chatter(entry.text))
        for piece in _pieces(f"{case.id} {entry.label}", "report", entry.text, Provenance())
    )
    if case.kind == "finding" and not (reports := list(reports)):
        events = []
    ours = (
        event
        for event in events
        if consent.covers(event.conversation, event.at)
        and event.place.project == consent.project
        and bool(event.batch) == bool(consent.batch)
    )
    return Subject(
        key=packets.key_of(case),
        id=case.id,
        revision=case.revision,
        kind=case.kind,
        pieces=chain(reports, chain.from_iterable(map(_of_event, ours))),
        memory=case.memory,
        parked="a failure with no outcome" if is_open_ended else "",
    )


def of_document(document: Memory) -> Subject:
    body, origin = document.body, Provenance(document=document.id)
    pieces = _pieces(f"{document.id} text", "document", f"{body.title}\n{body.conclusion}", origin)
    return Subject(document.id, document.id, 0, body.kind, pieces)


def reminders(sent: list[Piece]) -> list[Piece]:
    """Of what was paid for before, a line each: how it began, and the last that was done."""
    firsts = [piece for piece in sent if piece.parts == 1 or piece.key.endswith(".0")]
    return [
        piece._replace(
            key="",
            item=replace(piece.item, text=_gist(piece.item.text), reviewed_before=True),
        )
        for piece in firsts[:1] + firsts[1:][1 - _MOST_REMINDERS :]
    ]


def _gist(text: str) -> str:
    first, *rest = text.split("\n")
    return "\n".join(line[:120] for line in (first, *rest[-1:]))


def _is_chatter(text: str) -> bool:
    """Every word of it counts: a rule can be made of the commonest ones."""
    said = set(re.findall(r"[a-z]+|[^\W\d]", text[:_LONGEST_CHATTER].lower()))
    return len(text) < _LONGEST_CHATTER and (only_goes_on(text) or said <= _STATUS)


def _of_event(event: Event) -> Iterator[Piece]:
    key, origin, text = f"event {event.seq}", Provenance(event=event.seq), cards.event_text(event)
    match activity := event.activity:
        case Prompted() | Stopped() if not (event.agent or _is_chatter(text)):
            yield from _pieces(
                key, "user" if isinstance(activity, Prompted) else "agent", text, origin
            )
        case Edited():
            yield from _pieces(key, "edit", text, origin)
        case Ran() if event.outcome == "failure":
            yield from _pieces(key, "command", text, origin, event.outcome)
        case Ran() if not _only_looks(activity):
            text = f"$ {activity.command}\n{excerpt(activity.output, _OUTPUT_OF_A_PASS)}".rstrip()
            yield from _pieces(key, "command", text, origin, event.outcome)
        case _:
            pass


def _only_looks(ran: Ran) -> bool:
    """What it showed can be read again in the code, and is most of a conversation's bulk."""
    parts = parts_of(ran.command)
    return all(p.call.purpose == "look" and not (p.writes or p.edits_in_place) for p in parts)


def _pieces(
    key: str, kind: EvidenceKind, text: str, origin: Provenance, outcome: str = ""
) -> Iterator[Piece]:
    starts = range(0, len(text), LONGEST_PIECE)
    for number, at in enumerate(starts):
        item = EvidenceItem(kind=kind, outcome=outcome, text=text[at : at + LONGEST_PIECE])
        yield Piece(key if at == starts[-1] else f"{key}.{number}", item, origin, key, len(starts))
