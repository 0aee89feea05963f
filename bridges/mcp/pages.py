"""What the answers of all tools share."""

from typing import Protocol, TypeVar

from ...protocol.messages import ProjectRequest

T = TypeVar("T")

# In characters.
SEARCH_BUDGET, READ_BUDGET, WORK_BUDGET = 6_000, 12_000, 3_000

_ROOM_FOR_OUR_WORDS = 400


class Supervisor(Protocol):
    def about_project(self, request: ProjectRequest, expected: type[T]) -> T: ...


def as_id(given: str) -> str:
    return given.strip().lower()


def page(head: str, text: str, offset: int, revision: int, budget: int) -> str:
    """`text` is stored text, and so no page of it may begin at the margin."""
    end = offset + budget - len(head) - _ROOM_FOR_OUR_WORDS
    piece = text[offset:end]
    more = f"More follows: read again with offset={end} and revision={revision}."
    lines = [
        head,
        piece if piece.startswith("  ") or not piece else f"  {piece}",
        more if end < len(text) else "",
    ]
    return "\n".join(filter(None, lines))
