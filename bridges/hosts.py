"""The hosts that Hardwon knows. A bridge is imported only when its host is met."""

from typing import TYPE_CHECKING

from ..protocol.bridge import Bridge
from .registry import Registry

if TYPE_CHECKING:
    from ..protocol.provider import Provider
    from ..protocol.worker import Worker

# Each with the variables of which one is set in the shell of its agent.
SESSION_VARIABLES = {
    "codex": ("CODEX_THREAD_ID", "CODEX_SESSION_ID"),
    "claude-code": ("CLAUDE_CODE_SESSION_ID", "CLAUDECODE"),
    "gemini-cli": ("GEMINI_CLI",),
    "antigravity": ("ANTIGRAVITY_AGENT",),
    "dsh": ("DSH_SESSION_ID",),
    "opencode": ("OPENCODE",),
}

HOSTS = Registry[Bridge]({name: name for name in SESSION_VARIABLES}, "BRIDGE")
# The ways in which the admin can reach a model.
PROVIDERS: "Registry[Provider]" = Registry(
    {name: f"{name}.headless" for name in HOSTS} | {"endpoint": "endpoint"}, "PROVIDER"
)
# The hosts, as agents that work on the tasks of an evaluation.
WORKERS: "Registry[Worker]" = Registry({name: f"{name}.worker" for name in HOSTS}, "WORKER")
