"""The one type for all that is remembered."""

from typing import Literal, get_args

from msgspec import Struct

from .events import Edit

Tier = Literal["work", "recovery", "candidate", "knowledge", "skill"]
Evidence = Literal["model_reported", "reported", "tool_success"]
Origin = Literal["person", "agent", "admin", "import", "teammate"]
Scope = Literal["task", "project", "everywhere", "team"]
State = Literal[
    "active", "disputed", "revoked", "superseded", "expired", "deferred", "rejected", "forgotten"
]
Caller = Literal["person", "agent", "admin"]
Author = Origin | Literal["hardwon"]
Category = Literal["project", "operation", "domain", "mixed"]
CandidateKind = Literal["fact", "solution", "pattern"]

EVERYWHERE = 0  # Stands for the project of a personal lesson.

WorkKind = Literal[
    "order",  # A standing order that the user typed.
    "rule",  # What may be one.
    "request",
    "correction",
    "answer",
    "changes",
    "tests",
    "summary",
]
ArchiveKind = Literal["document", "source", "commit"]  # Work that is found by search only.
Kind = Literal["note", "fix", "skill", CandidateKind, WorkKind, ArchiveKind]
WORK_KINDS, ARCHIVE_KINDS = get_args(WorkKind), get_args(ArchiveKind)
RECORD_KINDS = {*WORK_KINDS, *ARCHIVE_KINDS} - {"rule"}  # No approval makes a lesson of these.
LONGEST_TITLE = 200

# Why a memory is found by search only. A person's approval lifts all but the first three.
Hold = Literal[
    "source edits",
    "too many steps",
    "one-off steps",
    "pipes a download to a shell",
    "switches off verification",
    "raises rights",
    "destroys data",
    "repeats a revoked fix",
    "repeats what was withdrawn here",
    "is a teammate's skill",
]
UNREPEATABLE: tuple[Hold, ...] = ("source edits", "too many steps", "one-off steps")

EVIDENCE_WEAKEST_FIRST: tuple[Evidence, ...] = get_args(Evidence)


class Fix(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What was done between a failure and its end."""

    steps: tuple[str | Edit, ...] = ()  # Commands and edits, in order.
    passed_as: str = ""  # The corrected command, if the command was corrected.
    manner: str = ""  # How that one is called, whatever its target,
    replacement: str = ""  # and its name alone.


class Intent(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a skill is for."""

    goal: str = ""
    prohibitions: tuple[str, ...] = ()
    deliverables: tuple[str, ...] = ()


class Body(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Of a skill, the title is its name, the conditions its description, and the rest its text."""

    kind: Kind = "note"
    title: str
    conclusion: str = ""
    conditions: str = ""
    limits: str = ""
    on: str = ""  # The action that it is for.
    command: str = ""  # The command that failed,
    error: str = ""  # and what it printed.
    fix: Fix | None = None
    files: dict[str, str] = {}  # Paths in the checkout, with the SHA-256 of their content.
    category: Category | None = None
    tool: str = ""
    version: str = ""  # Of that tool.
    error_code: str = ""
    environment: str = ""
    location: str = ""  # Where an absorbed text stands: its path and lines, or its commit.
    words: str = ""  # Others by which it is found, in any language.
    intent: Intent | None = None
    owner: str = ""  # The task, or else the conversation, that a draft is private to.

    @property
    def may_go_stale(self) -> bool:
        return bool(self.files or self.version) or any(map(str.isdigit, self.conditions))


class Source(Struct, frozen=True, kw_only=True):
    """One occasion that a memory rests on."""

    label: str  # Says which occasion, so that the same one never counts twice.
    evidence: Evidence
    at: float
    worked: bool = True  # False where the fix was carried out and the same fault followed.
    host: str = ""
    conversation: str = ""
    events: tuple[int, ...] = ()


class Draft(Struct, frozen=True, kw_only=True):
    """A memory on its way into the store."""

    fingerprint: str  # Equal for equal content, which then gains a source instead of a twin.
    tier: Tier
    origin: Origin
    body: Body
    fault: str | None
    hold: Hold | None = None
    triggers: frozenset[str] = frozenset()  # The files and actions that bring it.
    source: Source


class Digested(Struct, frozen=True):
    """What is slow to work out from a body, and so may be done in another process."""

    essence: str
    terms: tuple[str, str]  # Of its title and of its text, with spaces between them.


class Teammate(Struct, frozen=True):
    """Who wrote a memory's text on another machine, and how often it had worked there."""

    name: str
    worked: int
    tried: int


class Memory(Struct, frozen=True, kw_only=True):
    id: str
    tier: Tier
    state: State
    origin: Origin
    scope: Scope
    revision: int
    hold: Hold | None
    body: Body
    fault: str | None = None
    expires_at: float | None = None
    teammate: Teammate | None = None
    # These are counted from the sources that still stand.
    evidence: Evidence
    worked: int
    tried: int
    last_at: float
    last_host: str
    stable: bool = False
    unverified: bool = False  # The admin published it, and no person has confirmed its words.
    # These are found when it is read, for one checkout.
    stale: tuple[str, ...] = ()  # What has changed under it.
    unknown: tuple[str, ...] = ()  # The versions that it names and that could not be compared.
