"""The context pack: what is sent to an agent, and the reasons for it."""

from typing import Literal

from msgspec import Struct

from .memory import Memory

UNCONFIRMED = "no person has confirmed it"

# How a reader came to know of a memory. Only a card stands in for a card.
Form = Literal["card", "stale", "hint", "mention", "read"]


class Notice(Struct, frozen=True, kw_only=True):
    showing: int
    checkout: str  # In which it was shown.
    memory: str
    revision: int
    news: str  # A state, "revised" or "stale".
    text: str = ""


class Offer(Struct, frozen=True, kw_only=True):
    """Something that could be said. The best offers come first."""

    why: str
    key: str = ""  # Of the offers with one key, a reader gets one, once.
    memory: Memory | None = None
    text: str = ""  # What to say, if not the memory's card.
    form: Form = "card"
    is_work: bool = False  # Work history has a budget of its own.
    held: str = ""  # The rule by which it is out already.


class Shown(Struct, frozen=True, kw_only=True):
    key: str
    memory: str | None
    revision: int | None
    form: Form
    title: str
    characters: int
    why: str


class Held(Struct, frozen=True, kw_only=True):
    memory: str | None
    title: str
    why: str  # What spoke for it,
    rule: str  # and what held it back.


class Pack(Struct, frozen=True, kw_only=True):
    at: float = 0
    about: str = ""  # The event that it answers.
    text: str = ""
    notices: list[Notice] = []
    shown: list[Shown] = []
    held: list[Held] = []
    waiting: int = 0  # The last notices, which did not fit.
