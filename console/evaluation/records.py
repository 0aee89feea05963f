"""What an evaluation keeps on disk."""

from typing import Literal

from msgspec import Struct

from ...protocol.provider import Usage

Arm = Literal["with", "without"]
ARMS: tuple[Arm, Arm] = ("with", "without")

Outcome = Literal["pass", "fail", "unknown"]
# The last three say nothing of the agent, so their run is made again. The attempt is kept.
Ending = Literal["finished", "failed", "timed out", "running", "interrupted", "refused"]


class EvaluationTerms(Struct, frozen=True, kw_only=True):
    """What the user chose."""

    suite: str = ""  # Its file. Empty for the shipped one.
    host: str = ""
    command: tuple[str, ...] = ()
    model: str = ""
    repeats: int = 2
    seed: int = 1
    seconds: int = 600
    variables: tuple[str, ...] = ()  # Their names.
    unsandboxed: bool = False
    real_model: bool = False
    synthetic: bool = False


class Subject(Struct, frozen=True, kw_only=True):
    """What is measured, as it was found. It must be the same for each run."""

    hardwon: str
    program: str  # Its version, or a hash of the command's files.
    model: str
    settings: str  # A hash of how the model is reached, without keys.
    sandbox: str  # "host", that of Hardwon, or "none".
    is_local: bool  # Whether the model's address is on this machine.


class Task(Struct, frozen=True, kw_only=True):
    name: str
    prompt: str
    check: tuple[str, ...]
    protect: tuple[str, ...]
    repository: str  # The hash of a tree.
    hidden: str  # That of the files which are added for the check, if any.
    project: int = 0  # In the snapshot.


class Snapshot(Struct, frozen=True, kw_only=True):
    hash: str
    source: str  # In words.
    memories: int
    admin_tokens: int | None  # That went into it.
    is_learned: bool = False  # From the suite's `earlier` commands.


class Frozen(Struct, frozen=True, kw_only=True):
    hash: str = ""  # Of all the rest.
    at: float
    terms: EvaluationTerms
    suite: str  # The hash of its file.
    subject: Subject
    tasks: tuple[Task, ...]
    memory: Snapshot

    @property
    def pairs(self) -> int:
        """Of runs, one in each arm."""
        return len(self.tasks) * self.terms.repeats


class Slot(Struct, frozen=True, kw_only=True):
    """A run that is to be made."""

    number: int  # In the order of all, from 1.
    task: str
    repeat: int
    arm: Arm


class Attempt(Slot, frozen=True, kw_only=True):
    """None is unknown, and not zero."""

    frozen: str
    attempt: int = 1
    at: float = 0
    scratch: str = ""  # Its folder, for as long as that is there.
    ending: Ending = "running"
    outcome: Outcome = "unknown"
    reason: str = ""
    seconds: float | None = None
    tool_calls: int | None = None
    worker: Usage | None = None
    admin_tokens: int | None = None
    model: str = ""
    is_scripted: bool = False
    events: int = 0  # That hooks reported.
    cards: int = 0
    late: int = 0  # Events that could get no card: retrieval was slow, or they were spooled.
    hook_ms: tuple[int, ...] = ()

    @property
    def counts(self) -> bool:
        return self.ending in ("finished", "failed", "timed out")

    @property
    def worker_tokens(self) -> int | None:
        return self.worker.total if self.worker else None
