"""Releases of a project's active knowledge, and the way back to one."""

from typing import Literal

from msgspec import Struct

from .memory import Body, State

Cause = Literal["command", "daily", "rollback"]


class Release(Struct, frozen=True):
    id: str
    at: float
    cause: Cause
    hash: str  # The SHA-256 of its manifest.
    memories: int
    added: int  # Since the release before it.
    withdrawn: int
    revised: int


class Change(Struct, frozen=True, array_like=True, gc=False):
    """A memory's revision on each side of a comparison, or 0 where it is not in use."""

    id: str
    before: int
    after: int


class Comparison(Struct, frozen=True):
    old: Release
    new: Release | None  # None is the present.
    changes: list[Change]


class Texts(Struct, frozen=True):
    """Of the two sides of a change."""

    state: State  # As it is now.
    before: Body | None
    after: Body | None


class Step(Struct, frozen=True):
    """What a rollback does about one change."""

    id: str
    title: str
    outcome: Literal["taken_out", "brought_back", "left"]
    why: str = ""  # It was left.


class CreateRelease(Struct, tag="create_release", frozen=True):
    """The reply is the release that holds the present, and whether it is new."""


class ListReleases(Struct, tag="list_releases", frozen=True):
    """The reply has them, newest first, and whether one is made daily."""


class SwitchDaily(Struct, tag="switch_daily", frozen=True, kw_only=True):
    on: bool


class GetManifest(Struct, tag="get_manifest", frozen=True, kw_only=True):
    """The reply is the release, and its manifest as the text that was hashed."""

    name: str  # An id or its beginning, a date, or "last".


class Compare(Struct, tag="compare_releases", frozen=True, kw_only=True):
    old: str
    new: str = ""  # With none, the present.


class ReadTexts(Struct, tag="read_texts", frozen=True, kw_only=True):
    """The reply has them by id, for each that is this project's."""

    changes: list[Change]


class BeginRollback(Struct, tag="begin_rollback", frozen=True, kw_only=True):
    """The reply is the id of the release that undoes it."""

    release: str


class RollBack(Struct, tag="roll_back", frozen=True, kw_only=True):
    """Undo a slice of the changes from a release to the present. The reply has a step for each."""

    release: str
    changes: list[Change]
    reason: str = ""
    dry_run: bool = False
    is_last: bool = False


Releasing = (
    CreateRelease
    | ListReleases
    | SwitchDaily
    | GetManifest
    | Compare
    | ReadTexts
    | BeginRollback
    | RollBack
)
