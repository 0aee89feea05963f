"""What the admin hands to the curator about skills, and the files that come of it."""

from msgspec import Struct

from .memory import Body, Origin, Source


class FileSkill(Struct, tag="file_skill", frozen=True, kw_only=True):
    """A new candidate, or the next revision of one. The reply is the candidate."""

    project: int
    body: Body
    origin: Origin
    sources: list[Source]  # The first says who made this text.
    id: str = ""
    revision: int = 0  # That the body was made from. If there is a newer one, it is refused.


class ReleaseSkill(Struct, tag="release_skill", frozen=True, kw_only=True):
    """Make a candidate, or an earlier version, the next version. The reply is the skill."""

    project: int
    request_id: str
    id: str
    revision: int
    baseline: int  # The version that it follows.
    reason: str
    checkout: str
    folders: list[str]  # Of the hosts' skills, from the top of the checkout.


class SkillFile(Struct, frozen=True, kw_only=True):
    path: str
    version: int  # That Hardwon last wrote there, or 0.
    trouble: str = ""  # Why it was left as it is.
