"""A project's memories, as `export` reads them."""

from msgspec import Struct

from .memory import Body, Hold, Tier


class Exported(Struct, frozen=True, array_like=True, gc=False):
    """An active memory without its evidence, which takes most of the time to load."""

    number: int
    id: str
    tier: Tier
    hold: Hold | None
    fault: str | None
    unverified: bool
    body: Body


class ExportPage(Struct, frozen=True):
    roots: list[str]  # The project's folders.
    memories: bytes  # A list of `Exported` in JSON, which the supervisor need not decode.
