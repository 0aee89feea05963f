"""The admin's work on skills, as it is kept across restarts."""

from typing import Literal

from msgspec import Struct

from .skills import Binding, Gate, Repair, TestCase


class RunSite(Struct, frozen=True, kw_only=True):
    """Where a person asked for runs, and what they allowed."""

    request_id: str
    checkout: str
    path: list[str]
    unsandboxed: bool


class Example(Struct, frozen=True, kw_only=True):
    """An episode as a model is given it."""

    lineage: tuple[str, ...]
    request: str
    outcome: str
    steps: list[str]


class Job(Struct, frozen=True, kw_only=True, tag_field="kind"):
    id: str
    project: int
    candidate: str
    revision: int  # That it works on, whatever becomes of the candidate meanwhile.
    is_open: bool = True


class Writing(Job, tag="writing", frozen=True, kw_only=True):
    examples: list[Example]
    was_asked: bool = False
    reply: str | None = None
    note: str = ""


class Gating(Job, tag="gating", frozen=True, kw_only=True):
    gate: Gate
    site: RunSite
    skill: str  # The id of the baseline, if there is one.
    test_cases: list[TestCase]
    repair: str = ""  # The one that runs it, and pays for it.


class Repairing(Job, tag="repairing", frozen=True, kw_only=True):
    repair: Repair
    site: RunSite
    binding: Binding
    phase: Literal["judging", "asking", "patching", "gating"] = "judging"
    gate: str = ""  # The last one. With none, an episode failed.
    episode: str = ""
    reply: str = ""
    objection: str = ""  # To the last reply.
    tried: tuple[str, ...] = ()  # The hashes of the texts so far,
    failures: tuple[tuple[str, ...], ...] = ()  # and how each failed.


SkillJob = Writing | Gating | Repairing
