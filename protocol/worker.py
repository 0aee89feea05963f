"""What the paired evaluation needs from a host: its agent at work on a task, with nobody there."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from .provider import Usage


class Service(NamedTuple):
    """How the user's host reaches a model. Nothing else of theirs goes into a run."""

    settings: Mapping[str, Any]  # They may hold keys, and so may the variables.
    variables: Mapping[str, str]
    logins: Mapping[str, Path]  # The user's files, each by its path in a run's home.
    model: str = ""  # The one that the user's settings name.


class Assignment(NamedTuple):
    prompt: str
    model: str  # Empty for the host's default.
    version: str  # As its program prints it.
    service: Service
    home: Path  # This run's own. Hardwon is installed there already, if it is to be.
    is_sandboxed: bool  # Whether the host's own sandbox is to be used.


class Launch(NamedTuple):
    arguments: Sequence[str]
    variables: Mapping[str, str]
    text: str  # Its input.


class Work(NamedTuple):
    """What a host printed of a run. None is unknown, and not zero."""

    tool_calls: int | None = None
    usage: Usage | None = None
    model: str = ""
    error: str = ""
    is_scripted: bool = False


class Worker(Protocol):
    login_advice: str  # For a run in which no model could be reached.

    def find(self, model: str) -> str:
        """Its program. Raises HardwonError if there is none, or if it cannot take that name."""
        ...

    def service(self, model: str) -> Service:
        """It reads the user's settings and environment, and changes nothing."""
        ...

    def at_home(self, home: Path) -> Mapping[str, str]:
        """The variables, beside HOME, with which it keeps to that home."""
        ...

    def own_sandbox(self) -> str:
        """What that lets the agent do, in a sentence. Empty if the host has none here."""
        ...

    def prepare(self, assignment: Assignment) -> Launch:
        """With no web tools and no subagents, whose tokens not every host reports."""
        ...

    def read(self, out: bytearray, err: bytearray, status: int | None) -> Work: ...
