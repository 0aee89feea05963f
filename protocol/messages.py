"""Requests and replies. Tags are spelled out so that renaming a class leaves the wire alone."""

from typing import Literal

from msgspec import Struct

from .events import Event, Fault, Place
from .memory import Decision, Memory, Source

ActorName = Literal["gateway", "capture", "curator", "retrieval", "notifier"]

# To capture and to the curator.


class Wake(Struct, tag="wake", frozen=True):
    """There may be something new behind your cursor."""


# To the curator.


class Note(Struct, frozen=True, kw_only=True):
    key: str
    title: str = ""
    text: str
    conditions: str = ""
    error: str = ""
    command: str = ""
    files: dict[str, str] = {}  # Absolute paths, with the SHA-256 of their content.


class AddNotes(Struct, tag="add_notes", frozen=True, kw_only=True):
    notes: list[Note]
    file: str = ""  # The name of the file that they were imported from, if any.


class NotesAdded(Struct, frozen=True, kw_only=True):
    ids: dict[str, str]
    without_signature: list[str]  # Keys of the notes whose `error` states no fault.


class Approve(Struct, tag="approve", frozen=True, kw_only=True):
    id: str


# To retrieval.


class Recall(Struct, tag="recall", frozen=True, kw_only=True):
    place: Place
    conversation: str
    agent: str
    fault: Fault
    manners: tuple[str, ...]  # How the commands that may have failed were called.


class Card(Struct, frozen=True, kw_only=True):
    text: str
    memory: str | None = None
    revision: int | None = None


class Search(Struct, tag="search", frozen=True, kw_only=True):
    query: str
    limit: int


class Show(Struct, tag="show", frozen=True, kw_only=True):
    id: str


class Dossier(Struct, frozen=True, kw_only=True):
    memory: Memory
    sources: list[Source]
    events: list[Event]  # Those that the newest source cites.
    history: list[Decision]


class ListWaiting(Struct, tag="list_waiting", frozen=True):
    """Which memories wait for a person's approval?"""


# To the notifier.


class News(Struct, tag="news", frozen=True, kw_only=True, omit_defaults=True):
    """An item of the live feed."""

    number: int = 0  # Given by the notifier. It rises, across restarts too.
    follows: int = 0  # The number of the item before, so that a reader notices a gap.
    at: float
    kind: Literal["event", "card", "memory", "start", "restart", "down", "set_aside"]
    text: str
    project: int | None = None  # None for news of Hardwon itself.
    actor: ActorName | None = None
    host: str | None = None
    outcome: str | None = None
    memory: str | None = None


class Backlog(Struct, tag="backlog", frozen=True, kw_only=True):
    after: int


# To the gateway.


class Hook(Struct, tag="hook", frozen=True, kw_only=True):
    """A host's payload as the hook client stamps it. The client writes this form by hand."""

    id: str
    at_ms: int
    deadline_ms: int  # When the client stops waiting.
    host: str
    event: str
    payload: bytes


class GetStatus(Struct, tag="get_status", frozen=True):
    pass


class Status(Struct, frozen=True, kw_only=True):
    pid: int
    project: int
    root: str
    events: int
    memories: int
    pending: int
    cards: int
    set_aside: int
    lost: dict[str, int]  # Payloads that were not recorded, by cause.
    troubles: dict[ActorName, str]  # The actors that failed in the last minutes, and why.


ProjectRequest = GetStatus | AddNotes | Approve | Search | Show | ListWaiting


class Command(Struct, tag="command", frozen=True, kw_only=True):
    """A request about the project of a folder."""

    cwd: str
    by_agent: bool
    request: ProjectRequest


class Stop(Struct, tag="stop", frozen=True):
    pass


# From the gateway to the actor that answers a command.


class ToCurator(Struct, tag="to_curator", frozen=True, kw_only=True):
    place: Place
    by_agent: bool
    request: AddNotes | Approve


class ToRetrieval(Struct, tag="to_retrieval", frozen=True, kw_only=True):
    place: Place
    request: Search | Show | ListWaiting
