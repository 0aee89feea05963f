"""The hosts that Hardwon knows. A bridge is imported only when its host is met."""

import importlib
from collections.abc import Iterator, Mapping
from functools import cache

from ..protocol.bridge import Bridge

# Each with the variables of which one is set in the shell of its agent.
SESSION_VARIABLES = {
    "codex": ("CODEX_THREAD_ID", "CODEX_SESSION_ID"),
    "claude-code": ("CLAUDE_CODE_SESSION_ID", "CLAUDECODE"),
    "gemini-cli": ("GEMINI_CLI",),
    "antigravity": ("ANTIGRAVITY_AGENT",),
    "dsh": ("DSH_SESSION_ID",),
    "opencode": ("OPENCODE",),
}


@cache
def _bridge(name: str) -> Bridge:
    return importlib.import_module(f".{name.replace('-', '_')}", __package__).BRIDGE


class _Hosts(Mapping[str, Bridge]):
    def __getitem__(self, name: str) -> Bridge:
        if name not in SESSION_VARIABLES:
            raise KeyError(name)
        return _bridge(name)

    def __iter__(self) -> Iterator[str]:
        return iter(SESSION_VARIABLES)

    def __len__(self) -> int:
        return len(SESSION_VARIABLES)


HOSTS = _Hosts()
