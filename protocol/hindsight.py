"""What goes to a bank of Hindsight, and how a request to it can fail."""

from msgspec import Struct

from .exchange import Target

MOST_ATTEMPTS = 3
NOT_STORED, NOT_DELETED = "not stored", "not deleted"  # How the trouble of a change begins.


def named(target: Target) -> str:
    return f"bank {target.address['bank']} at {target.address['url']}"


class Document(Struct, frozen=True, kw_only=True):
    """All that leaves of a memory."""

    id: str  # The memory's own, so that a second write replaces the first.
    text: str
    tags: tuple[str, ...]
    metadata: dict[str, str]


class Failure(Exception):
    """The message is a clause, and holds no key."""


class NotTaken(Failure):
    """The server was not reached, or turned the caller away. It says nothing about a document."""


class Rejected(Failure):
    """The server will not do this."""


class Unanswered(Failure):
    """It may have been done, or not."""
