"""The admin: who may review what, what that has cost, and what came of it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from .provider import Ending, Usage

ENDPOINT = "endpoint"  # The one provider that is no host.

ModelRule = Literal["default", "first", "conversation", "named"]


class Reviewer(Struct, frozen=True, kw_only=True):
    provider: str
    rule: ModelRule = "default"
    model: str = ""  # If it is named.
    endpoint: str = ""
    # As the user's shell had it. The supervisor's own depends on whoever happened to start it.
    environment: dict[str, str] = {}
    since: float = 0  # Nothing older is reviewed.


class ReviewTerms(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """For all the hosts of a project."""

    stages: Annotated[int, Meta(ge=1, le=20)] = 1
    daily: Annotated[int, Meta(ge=0, le=1_000_000_000)] = 200_000
    batch_input: Annotated[int, Meta(ge=3_000, le=1_000_000)] = 40_000
    batch_output: Annotated[int, Meta(ge=200, le=100_000)] = 4_000
    publish: bool = False
    summaries: bool = False


class Policy(Struct, frozen=True, kw_only=True):
    reviewers: dict[str, Reviewer] = {}  # By the host whose work each reviews.
    terms: ReviewTerms = ReviewTerms()


class BatchReview(Struct, frozen=True, kw_only=True):
    """A person's consent to have one batch of history reviewed."""

    batch: str
    reviewer: Reviewer
    calls: int
    limit_s: float  # From the reviewer's `since`. No call begins later.
    terms: ReviewTerms  # But for the daily budget, which is the project's.


class Call(Struct, frozen=True, kw_only=True):
    """An entry of the ledger."""

    id: str
    project: int
    packet: str  # Or the job on a skill that it is for.
    at: float
    provider: str
    model: str
    reserved: int
    account: float = 0  # When that was last changed, as the call began.
    state: Literal["reserved", "launching", "started", "ended"] = "reserved"
    ending: Ending | Literal["", "unknown", "released"] = ""
    ended_at: float = 0
    usage: Usage | None = None
    reason: str = ""

    @property
    def charged(self) -> int:
        if self.usage:
            return self.usage.total
        return 0 if self.ending in ("refused", "released") else self.reserved


class Ruling(Struct, frozen=True):
    """What became of a reply, or of one part of it."""

    result: Literal["published", "waits", "known", "proposed", "summarised", "rejected"]
    id: str = ""  # Of the memory or the proposal.
    reason: str = ""


PacketState = Literal["queued", "calling", "answered", "reviewed", "rejected", "failed"]


class Review(Struct, frozen=True, kw_only=True):
    """A packet as a person is told of it."""

    id: str
    at: float
    state: PacketState
    rulings: list[Ruling]
    calls: list[Call]


class AdminStatus(Struct, frozen=True, kw_only=True):
    policy: Policy
    batches: list[str]  # Those of history whose review is on.
    spent: int  # Today, with what is reserved.
    spent_everywhere: int
    cap: int
    waiting: str  # Why nothing is sent now.
    is_busy: bool
    open_cases: int
    parked: dict[str, int]  # Cases, by the reason.
    reviews: list[Review]  # The last ones, and all that wait for a retry.


class Preview(Struct, frozen=True, kw_only=True):
    """What a call would be given."""

    provider: str
    model: str
    instructions: str
    packet: str
    schema: dict[str, object]
    reserved: int
    cases_left: int  # For the calls after it.


class EnableAdmin(Struct, tag="enable_admin", frozen=True, kw_only=True):
    reviewers: dict[str, Reviewer]
    terms: ReviewTerms


class DisableAdmin(Struct, tag="disable_admin", frozen=True, kw_only=True):
    hosts: list[str]  # Or batches. With none, all.


class GetAdminStatus(Struct, tag="get_admin_status", frozen=True):
    pass


class RunAdmin(Struct, tag="run_admin", frozen=True, kw_only=True):
    dry_run: bool


class RetryAdmin(Struct, tag="retry_admin", frozen=True, kw_only=True):
    packet: str  # With none, each whose call failed.
    saved: bool  # Only validate its saved reply again.


class ReviewBatch(Struct, tag="review_batch", frozen=True, kw_only=True):
    review: BatchReview
    dry_run: bool


Administering = EnableAdmin | DisableAdmin | GetAdminStatus | RunAdmin | RetryAdmin | ReviewBatch
