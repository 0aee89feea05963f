"""What the rest of Hardwon needs from a host."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from .events import Observation


class Bridge(Protocol):
    name: str
    session_variables: tuple[str, ...]  # One of these is set in the shell of the host's agent.
    after_install: str  # What the user must still do.

    def translate(self, payload: str) -> list[Observation]:
        """What a hook's payload reports. Raises UnreadablePayload."""
        ...

    def reply(self, event: str, context: str) -> bytes:
        """What a hook must print so that `context` reaches the model."""
        ...

    def settings_file(self) -> Path: ...

    def install(self, client: Callable[[str], list[str]]) -> bool:
        """Register `client(event)` for each event. Returns whether anything changed."""
        ...

    def uninstall(self) -> bool: ...
