"""What is sent beyond this machine, and what comes back. Each request is to the curator."""

from typing import Literal

from msgspec import Struct

from .memory import Body, Caller, Digested, Evidence, Hold, State

TargetName = Literal["team", "hindsight"]
SharedTier = Literal["recovery", "knowledge", "skill"]
# The states that others hear of. Of two that were reached at once, the later in this list wins.
SharedState = Literal["active", "disputed", "expired", "superseded", "revoked", "forgotten"]

LAST_DATE = 2.0**34  # In the year 2514. Much later ones cannot be printed everywhere.

TO_RESUME = "`hardwon team join` or `hardwon hindsight enable` resumes it"


class Target(Struct, frozen=True, kw_only=True):
    """Where a person has agreed that a project's memories go."""

    name: TargetName
    is_on: bool = True
    identity: str  # With another, all that was sent so far counts as never sent.
    label: str = ""  # For people.
    address: dict[str, str]  # Never a password or a key.
    rule: tuple[SharedTier, ...] = ()  # This machine's memories of these tiers go unasked.


class TargetStatus(Struct, frozen=True, kw_only=True):
    target: Target
    cursor: int
    synced_at: float
    trouble: str
    copies: int
    due: int
    conflicts: int  # That wait in `hardwon review`.
    failing: dict[str, str]  # Some of those that are due, each with its trouble.


class Copy(Struct, frozen=True, kw_only=True):
    """What a target is known to have of a memory. At version 0 it may have it, or not."""

    version: int = 0
    revision: int = 0  # The one here that has its text,
    mark: str = ""  # and the hash of that text as it stands there.
    state: State = "active"
    tier: str = ""
    expires_at: float | None = None
    teammate: str = ""  # Who wrote that text, if that was not this machine,
    worked: int = 0  # and how often it had worked for them.
    tried: int = 0


class Content(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that leaves of a memory's text and evidence."""

    body: Body
    fault: str | None = None
    fix_key: str = ""  # Equal for the same fix, however it was typed.
    evidence: Evidence
    worked: int = 0
    tried: int = 0


class Change(Struct, frozen=True, kw_only=True):
    """An entry of the hub's log: a memory as one member left it."""

    id: str
    version: int  # The hub takes it only right after the one before.
    state: SharedState
    tier: SharedTier
    expires_at: float | None
    made_at: float  # Of the entry in that member's history, by which they know it again.
    reason: str
    content: Content | None  # With None, the hub repeats that of the version before.


def in_range(at: float) -> float:
    return max(1.0, at) if at < LAST_DATE else LAST_DATE


class Arrival(Struct, frozen=True, kw_only=True):
    """A change from the hub, cleaned, and with what is slow to work out."""

    position: int
    change: Change | None = None  # None if it could not be read.
    is_unfit: bool = False  # Its content could not be read. Its version and state count even so.
    is_last: bool = True  # Of its memory.
    author: str = ""
    written_by: str = ""
    mark: str = ""
    fingerprint: str = ""
    digested: Digested | None = None
    triggers: frozenset[str] = frozenset()
    hold: Hold | None = None


class ListTargets(Struct, tag="list_targets", frozen=True):
    """The reply has the TargetStatus of each."""


class SetTarget(Struct, tag="set_target", frozen=True, kw_only=True):
    target: Target
    sets_teammates_aside: bool = False  # Until it is switched on again.


class Share(Struct, tag="share", frozen=True, kw_only=True):
    revisions: dict[str, int]  # That the person saw, by id.


class InstallSkill(Struct, tag="install_skill", frozen=True, kw_only=True):
    id: str
    revision: int
    checkout: str
    folders: list[str]


class Booking(Struct, frozen=True, kw_only=True):
    id: str
    entry: int  # Of the outbox. If the memory has changed again since, it stays there.
    step: Literal["attempt", "unsent", "settled", "failed"]  # "unsent" takes an attempt back.
    copy: Copy | None = None  # Once it is settled. None if the target has nothing of it.
    trouble: str = ""


class Book(Struct, tag="book", frozen=True, kw_only=True):
    """An attempt is booked before it is made, so that no kill hides it."""

    target: TargetName
    bookings: list[Booking]


class MakeDue(Struct, tag="make_due", frozen=True, kw_only=True):
    """Put memories into the outbox, with no attempt counted."""

    target: TargetName
    ids: list[str]


class Take(Struct, tag="take", frozen=True, kw_only=True):
    """Take in the first of these, and as many more as go with it. The reply is Taken."""

    after: int  # The cursor. If that has moved, nothing is taken.
    arrivals: list[Arrival]


class Taken(Struct, frozen=True, kw_only=True):
    cursor: int
    new: int = 0
    held: int = 0
    refused: int = 0
    conflicts: int = 0
    changed: dict[str, State] = {}  # Memories that were here already, with their state now.


class Synced(Struct):
    """What one sync with the hub came to."""

    new: int = 0
    changed: int = 0
    conflicts: int = 0
    held: int = 0
    refused: int = 0
    sent: int = 0
    may_write: bool = True
    hub_was_reset: bool = False


class Rewind(Struct, tag="rewind", frozen=True):
    """The hub has lost changes: read it from the start, and offer it all again."""


class EndSync(Struct, tag="end_sync", frozen=True, kw_only=True):
    target: TargetName
    trouble: str


Exchanging = (
    ListTargets | SetTarget | Share | InstallSkill | Book | MakeDue | Take | Rewind | EndSync
)


class Exchange(Struct, tag="exchange", frozen=True, kw_only=True):
    """It names its project, since a sync must go on when a checkout is gone."""

    project: int
    by: Caller
    request: Exchanging
    in_background: bool = False  # Then it is no reason for the supervisor to stay.
