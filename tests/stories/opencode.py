"""OpenCode 1 and 2, as the plugin forwards them. No payload names a transcript."""

from .plugins import context, forwarded

__all__ = ["context", "conversations"]


def conversations(project, scratch):
    return [forwarded(f"opencode/{version}", project) for version in ("v1", "v2")]
