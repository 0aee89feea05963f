"""What one review call is sent, and what the admin hands to the curator afterwards."""

from typing import Literal

from msgspec import Struct, field

from .memory import Body

EvidenceKind = Literal["user", "agent", "command", "edit", "report", "document"]


class EvidenceItem(Struct, frozen=True, kw_only=True, omit_defaults=True):
    n: int = 0  # By which it is cited.
    kind: EvidenceKind
    outcome: str = ""
    text: str
    reviewed_before: bool = False  # Then it is one line, to make sense of the rest.


class Provenance(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Where an item of evidence is from. A report is from neither an event nor a document."""

    event: int = 0
    document: str = ""
    is_whole: bool = True


class PacketCase(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A case, or a section of a document, as a packet has it."""

    id: str
    kind: str
    evidence: list[int]
    continues: bool = False  # In the next packet.


class Known(Struct, frozen=True, kw_only=True):
    id: str
    revision: int
    state: str
    text: str


class Contents(Struct, frozen=True, kw_only=True):
    knowledge: list[Known]
    evidence: list[EvidenceItem]
    cases: list[PacketCase]


class Packet(Struct, frozen=True, kw_only=True):
    id: str
    project: int
    at: float
    consent: str = field(name="commission")  # The host whose work it holds, or the batch.
    model: str
    publish: bool
    summaries: bool
    contents: Contents  # This alone is sent.
    origins: list[Provenance]  # One for each item of evidence.
    finishes: dict[str, int]  # The cases that it holds the last of, each with its revision.
    rest: list[str]  # The cases that were due, and did not fit.


class FileLesson(Struct, tag="file_lesson", frozen=True, kw_only=True):
    project: int
    packet: str
    case: str
    body: Body
    events: tuple[int, ...]
    documents: tuple[str, ...]
    doubt: str  # Why it must wait for a person, whatever else is found.


class FileSummary(Struct, tag="file_summary", frozen=True, kw_only=True):
    project: int
    case: str
    text: str


class SettleCases(Struct, tag="settle_cases", frozen=True, kw_only=True):
    project: int
    revisions: dict[str, int]


Filing = FileLesson | FileSummary | SettleCases
