"""What the rest of Hardwon needs from a host."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from .events import Observation
from .tasks import Intent, Rule


class McpServer(NamedTuple):
    command: list[str]
    environment: dict[str, str]


class Bridge(Protocol):
    name: str
    session_variables: tuple[str, ...]  # One of these is set in the shell of the host's agent.
    after_install: str  # What the user must still do.
    guard_event: str  # The hook that can deny a tool call. Empty if the host has none.
    rules: tuple[Rule, ...]  # What its own tools do.

    def translate(self, payload: str) -> list[Observation]:
        """What a hook's payload reports. Raises UnreadablePayload."""
        ...

    def reply(self, event: str, context: str) -> bytes:
        """What a hook must print so that `context` reaches the model."""
        ...

    def intent(self, payload: str) -> Intent | None:
        """The call that the guard's event asks about, unless it only reaches Hardwon's tools."""
        ...

    def denial(self, reason: str) -> bytes: ...

    def settings_file(self) -> Path: ...

    def install(self, client: Callable[[str], list[str]], server: McpServer, guard: bool) -> bool:
        """Register `client(event)` for each event, and the server. Returns whether that is new."""
        ...

    def is_installed(self) -> bool: ...

    def uninstall(self) -> bool: ...

    def session_of_call(self, meta: Mapping[str, Any], environment: Mapping[str, str]) -> str:
        """The host's id for the conversation that an MCP call came from, or ""."""
        ...
