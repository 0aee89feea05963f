"""The hosts that Hardwon knows."""

from ..protocol.bridge import Bridge
from .claude_code import ClaudeCode
from .codex import Codex

_BRIDGES: list[Bridge] = [Codex(), ClaudeCode()]

HOSTS = {bridge.name: bridge for bridge in _BRIDGES}
