"""Requests and replies. Tags are spelled out so that renaming a class leaves the wire alone."""

from typing import Literal

from msgspec import Struct

from .admin import Administering
from .batches import Absorbing
from .cases import CaseFile, Feedback, ListCases, ShowCase, SubmitCandidate
from .effects import Effects
from .events import Event, Observation, Place
from .governance import (
    Decision,
    Erasure,
    Govern,
    ListDecisions,
    ListWaiting,
    Proposal,
    Propose,
    SwitchHints,
)
from .insight import Insight
from .memory import Body, Caller, Memory, Source, State, Tier
from .notes import AddNotes
from .releases import Releasing
from .skill_requests import Skilling
from .tasks import AccountChanged, ApproveRules, SetGuard, Task, UpdateTask

ActorName = Literal[
    "gateway",
    "capture",
    "curator",
    "retrieval",
    "guard",
    "scheduler",
    "historian",
    "notifier",
    "encoder",
    "admin",
    "envoy",
]

# To capture and to the curator.


class Wake(Struct, tag="wake", frozen=True):
    """There may be something new behind your cursor."""


# To the curator.


Curation = AddNotes | Govern | Propose | Feedback | SubmitCandidate | SwitchHints


class MergeIndex(Struct, tag="merge_index", frozen=True):
    """Do a little of it. The reply says whether there is more to do."""


# To retrieval.


class Recall(Struct, tag="recall", frozen=True, kw_only=True):
    events: list[Event]  # Of one reader. The last is the newest.
    context_lasts_s: float


class Search(Struct, tag="search", frozen=True, kw_only=True):
    query: str
    limit: int
    tiers: tuple[Tier, ...] = ()
    state: State = "active"
    kind: str = ""
    tool: str = ""
    file: str = ""


class Show(Struct, tag="show", frozen=True, kw_only=True):
    id: str  # Of a memory, or of a proposal about one.


class FindIds(Struct, tag="find_ids", frozen=True, kw_only=True):
    """The reply has the project's ids that begin with one of these, each with a title."""

    prefixes: list[str]
    limit: int


class Dossier(Struct, frozen=True, kw_only=True):
    memory: Memory
    sources: list[Source]
    events: list[Event]  # Those that the newest source cites.
    history: list[Decision]
    revisions: list[Body]  # The earlier ones, from the first.
    dispute: CaseFile | None
    proposals: list[Proposal]
    proposed_on: list[Event]  # Those that they cite.
    shown: int
    used: int
    erasure: Erasure | None


class Why(Struct, tag="why", frozen=True, kw_only=True):
    text: str  # A prompt to try. With none, the last pack is explained.


class GetHandoff(Struct, tag="get_handoff", frozen=True):
    pass


class Handoff(Struct, frozen=True, kw_only=True):
    task: Task | None
    goal: str
    focus: str
    constraints: list[str]
    files: list[str]
    failing: dict[str, str]  # Each command with its fault.


class Export(Struct, tag="export", frozen=True, kw_only=True):
    after: int  # The number of the last memory of the page before.
    published: bool = False  # Only that.


class ListProjects(Struct, tag="list_projects", frozen=True):
    pass


class Project(Struct, frozen=True, kw_only=True):
    id: int
    roots: list[str]
    events: int
    memories: int
    is_off: bool


class ListStumbles(Struct, tag="list_stumbles", frozen=True, kw_only=True):
    # With a number, only so many faults. To find habits takes seconds in a large store.
    top_faults: int = 0


class Stumble(Struct, frozen=True, kw_only=True):
    kind: Literal["fault", "habit", "candidate"]
    what: str
    conversations: int
    advice: str  # As a rule would put it. Empty if no fix is known.
    command: str = ""
    action: str = ""  # What that rule would be tied to.
    steps: int = 0
    memory: str | None = None


Question = (
    Search
    | Show
    | FindIds
    | ListWaiting
    | ListDecisions
    | ListCases
    | ShowCase
    | Export
    | ListProjects
    | ListStumbles
    | Why
    | GetHandoff
    | Insight
)

# To the guard.

Guarding = UpdateTask | SetGuard | ApproveRules | AccountChanged

# To the scheduler.


JobKind = Literal["index", "review", "history", "skill", "sync", "release"]


class ManageJobs(Struct, tag="manage_jobs", frozen=True, kw_only=True):
    action: Literal["list", "run", "cancel"]
    kind: JobKind = "index"


class Job(Struct, frozen=True):
    project: int
    kind: JobKind
    due_at: float
    leased_until: float
    failures: int
    reason: str  # Why it waits.


# From the scheduler to the actor that does a job's work.


class Advance(Struct, tag="advance", frozen=True, kw_only=True):
    """Do a little of it, or see to it that it goes on. The reply is a Wait, or None at its end."""

    project: int
    kind: JobKind


class Wait(Struct, frozen=True):
    reason: str
    until: float = 0  # With 0 it only lets the others take their turn.


# To the encoder.


class Embed(Struct, tag="embed", frozen=True, kw_only=True):
    """Embed some new memories. The reply says whether there are more."""

    project: int


class Nearest(Struct, tag="nearest", frozen=True, kw_only=True):
    project: int
    text: str
    notes_only: bool
    limit: int


# To the gateway.


PROBE = b"hardwon probe "  # A payload that begins so is only echoed, for `hardwon doctor`.


class Hook(Struct, tag="hook", frozen=True, kw_only=True):
    """A host's payload as the hook client stamps it. The client writes this form by hand."""

    id: str
    at_ms: int
    deadline_ms: int  # When the client stops waiting.
    host: str
    event: str
    payload: bytes


class GetStatus(Struct, tag="get_status", frozen=True):
    days: int = 0  # Whose effects are wanted too.


LOSSES = {
    "too_large": "over 32 MiB",
    "spool_full": "while the spool was full",
    "disk_full": "while the disk was full",
    "unreadable": "that could not be read",
    "damaged_wal": "or more, and any change made since, in a damaged WAL that is kept in backups/",
}


class Status(Struct, frozen=True, kw_only=True):
    pid: int
    project: int
    root: str
    conversation: str  # That of the request, if its hooks arrive.
    events: int
    memories: int
    work_records: int
    archived: int = 0  # Sections of docs and source, and commits.
    pending: int
    cards: int
    set_aside: int
    lost: dict[str, int]  # Payloads that were not recorded, by cause.
    unreadable: dict[str, int]  # Those of them that did not parse, by host.
    is_off: bool
    troubles: dict[ActorName, str]  # The actors that failed in the last minutes, and why.
    effects: Effects | None = None


class Pause(Struct, tag="pause", frozen=True, kw_only=True):
    paused: bool


class Consult(Struct, tag="consult", frozen=True, kw_only=True):
    """An agent reads a memory, and so will be told if it changes."""

    id: str
    hinted: bool = False


class DeclareUse(Struct, tag="declare_use", frozen=True, kw_only=True):
    id: str
    revision: int | None


class Replay(Struct, tag="replay", frozen=True, kw_only=True):
    """A slice of a transcript, cleaned already. The reply is None if it must be sent again."""

    host: str
    batch: str
    steps: list[Observation]  # Each with its time and an id.


class Replayed(Struct, kw_only=True):
    new: int = 0
    known: int = 0  # From hooks, from a fork, or from an earlier reading.
    ignored: int = 0  # Of another project, or under `off`, an ignore pattern or `forget`.


ProjectRequest = (
    GetStatus
    | Pause
    | Replay
    | Consult
    | DeclareUse
    | Curation
    | Releasing
    | Guarding
    | ManageJobs
    | Absorbing
    | Question
    | Administering
    | Skilling
)


# When the folder may stand for the project, if the conversation is not known.
FolderCounts = Literal["always", "if known", "never"]


class Command(Struct, tag="command", frozen=True, kw_only=True):
    """A request about the project of a folder."""

    cwd: str
    by: Caller
    conversation: str = ""  # Or its handle. If it is known, its project counts.
    folder_counts: FolderCounts = "always"
    request: ProjectRequest


class Stop(Struct, tag="stop", frozen=True):
    pass


# From the gateway to the actor that answers a command.


class Routed(Struct, frozen=True, kw_only=True):
    place: Place
    by: Caller
    conversation: str


class ToCurator(Routed, tag="to_curator", frozen=True, kw_only=True):
    request: Curation


class ToReleases(Routed, tag="to_releases", frozen=True, kw_only=True):
    request: Releasing  # The curator answers it.


class ToRetrieval(Routed, tag="to_retrieval", frozen=True, kw_only=True):
    request: Question


class ToGuard(Routed, tag="to_guard", frozen=True, kw_only=True):
    request: Guarding


class ToHistorian(Routed, tag="to_historian", frozen=True, kw_only=True):
    request: Absorbing


class ToScheduler(Routed, tag="to_scheduler", frozen=True, kw_only=True):
    request: ManageJobs


class ToAdmin(Routed, tag="to_admin", frozen=True, kw_only=True):
    request: Administering | Skilling
