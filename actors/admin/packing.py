"""Fill one packet. What does not fit is left for the next, and nothing goes into two."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec import json
from msgspec.structs import replace

from ...protocol.packets import EvidenceItem, PacketCase, Provenance
from ...storage import packets
from . import cutting
from .budget import tokens_in
from .cutting import Piece, Subject


def cost_of(item: object) -> int:
    """With some tokens for its number in its cases, or its id in the schema."""
    return tokens_in(json.encode(item)) + 10


@dataclass
class Packing:
    db: sqlite3.Connection
    project: int
    room: int  # Tokens.
    cases: list[PacketCase] = field(default_factory=list[PacketCase])
    finished: list[Subject] = field(default_factory=list[Subject])
    parked: dict[str, str] = field(default_factory=dict[str, str])  # By the subject's key.
    disputed: list[str] = field(default_factory=list[str])
    keys: list[str] = field(default_factory=list[str])
    _items: list[EvidenceItem] = field(default_factory=list[EvidenceItem])
    _origins: list[Provenance] = field(default_factory=list[Provenance])
    _numbers: dict[str, int] = field(default_factory=dict[str, int])  # By a text's key.
    _missing: Counter[int] = field(default_factory=Counter[int])  # The pieces that each lacks.

    def in_order(self) -> tuple[list[PacketCase], list[EvidenceItem], list[Provenance]]:
        """The evidence as it happened, since a later word may displace an earlier one."""
        order = sorted(self._numbers.values(), key=lambda number: self._origins[number - 1].event)
        new = {old: number for number, old in enumerate(order, 1)}
        return (
            [replace(m, evidence=sorted(new[old] for old in m.evidence)) for m in self.cases],
            [replace(self._items[old - 1], n=new[old]) for old in order],
            [replace(self._origins[old - 1], is_whole=not self._missing[old]) for old in order],
        )

    def fill(self, subjects: Iterable[Subject]) -> bool:
        """Returns whether all of them fit."""
        return all(map(self._add, subjects))

    def _add(self, subject: Subject) -> bool:
        if subject.parked:
            self.parked[subject.key] = subject.parked
            return True
        case = PacketCase(id=subject.id, kind=subject.kind, evidence=[])
        room = self.room - cost_of(case)
        new: list[Piece] = []
        sent: list[Piece] = []
        cited: list[str] = []
        fits = True
        for piece in subject.pieces:
            if piece.key in self.keys:
                cited.append(piece.whole)
            elif packets.was_sent(self.db, self.project, piece.key):
                sent.append(piece)
            elif fits := (cost := cost_of(piece.item)) <= room:
                room -= cost
                new.append(piece)
            else:
                break
        # A small case is better whole in the next packet than in halves.
        if not fits and (not new or (self.cases and subject.kind != "delivery")):
            return False
        if not (new or cited):
            self.parked[subject.key] = "nothing new" if sent else "status chatter"
            return True
        going_on = {piece.whole for piece in new}
        reminders = [p for p in cutting.reminders(sent) if p.whole not in going_on]
        reminders = reminders if sum(cost_of(p.item) for p in reminders) <= room else []
        self.room = room - sum(cost_of(piece.item) for piece in reminders)
        numbers = {*map(self._place, (*reminders, *new)), *(self._numbers[key] for key in cited)}
        self.cases.append(replace(case, evidence=sorted(numbers), continues=not fits))
        self.disputed += [subject.memory] if subject.memory else []
        self.finished += [subject] if fits else []
        return fits

    def _place(self, piece: Piece) -> int:
        """The pieces of one text that share a packet are joined again."""
        if not (number := self._numbers.get(piece.whole)):
            number = self._numbers[piece.whole] = len(self._items) + 1
            self._items.append(piece.item)
            self._origins.append(piece.origin)
            self._missing[number] = piece.parts
        elif piece.key:
            joined = self._items[number - 1].text + piece.item.text
            self._items[number - 1] = replace(self._items[number - 1], text=joined)
        if piece.key:
            self.keys.append(piece.key)
            self._missing[number] -= 1
        return number
