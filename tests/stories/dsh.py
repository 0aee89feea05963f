"""DSH, as its plugin forwards it. No payload names a transcript."""

from .plugins import context, forwarded

__all__ = ["context", "conversations"]


def conversations(project, scratch):
    return [forwarded("dsh", project)]
