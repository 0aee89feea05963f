"""Decisions about memories, and what waits for one."""

from typing import Literal

from msgspec import Struct

from .cases import CaseFile
from .memory import Author, Memory, State

Action = Literal[
    "approve",
    "reject",
    "defer",
    "dispute",
    "dismiss",
    "revise",
    "revoke",
    "restore",
    "supersede",
    "expire",
    "forget",
]


class Changes(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """None leaves a field as it is."""

    title: str | None = None
    conclusion: str | None = None
    conditions: str | None = None
    limits: str | None = None
    on: str | None = None
    files: dict[str, str] | None = None  # Absolute paths, with the SHA-256 of their content.


class Govern(Struct, tag="govern", frozen=True, kw_only=True, omit_defaults=True):
    request_id: str = ""  # A request that comes again gets its first receipt.
    id: str  # Of a memory or, to approve, reject or defer it, of a proposal.
    action: Action
    reason: str = ""
    revision: int | None = None  # The one that the caller saw.
    changes: Changes = Changes()
    successor: str = ""
    expires_at: float | None = None  # None expires it now.


class Decision(Struct, frozen=True, kw_only=True):
    """An entry of a memory's history."""

    number: int = 0  # Given by the store.
    id: str  # The memory's,
    revision: int  # and what that was afterwards.
    state: State
    at: float
    by: Author
    conversation: str = ""
    action: str
    reason: str = ""


class Receipt(Decision, frozen=True, kw_only=True):
    twins: list[str] = []  # Memories that say the same, and so went the same way.


class Propose(Struct, tag="propose", frozen=True, kw_only=True):
    request: Govern
    events: tuple[int, ...] = ()


class Proposal(Struct, frozen=True, kw_only=True):
    id: str
    at: float
    by: Author
    state: Literal["waiting", "deferred", "approved", "rejected"] = "waiting"
    request: Govern
    events: tuple[int, ...] = ()
    restores: int = 0  # In a conflict: the revision made here that a teammate's took the place of.


class SwitchHints(Struct, tag="switch_hints", frozen=True, kw_only=True):
    on: bool


class ListWaiting(Struct, tag="list_waiting", frozen=True, kw_only=True):
    """What waits for a person?"""

    deferred: bool = False  # Or what a person has put off.


class Waiting(Struct, frozen=True, kw_only=True):
    results: list[Memory]  # Candidates, and risky fixes.
    disputes: list[tuple[Memory, CaseFile | None]]
    proposals: list[Proposal]
    more: bool


class ListDecisions(Struct, tag="list_decisions", frozen=True, kw_only=True):
    limit: int
    before: int = 0  # The number of the last one that was read.


class Erasure(Struct, frozen=True, kw_only=True):
    """What `forget` came to."""

    events: int
    work_records: int
    also_held_by: list[str]  # Memories that hold some of the same text, and were left alone.
