"""What capture hands to the curator."""

from msgspec import Struct

from .cases import Case, Entry
from .memory import Draft, Source


class Learned(Struct, tag="learned", frozen=True, kw_only=True):
    project: int
    draft: Draft


class Missed(Struct, tag="missed", frozen=True, kw_only=True):
    """Some steps were carried out, and the same fault followed."""

    project: int
    fingerprint: str  # What the recovery with these steps has, if there is one.
    source: Source


class Observed(Struct, tag="observed", frozen=True, kw_only=True):
    """Evidence for a case, which it may also open."""

    project: int
    case: Case
    entry: Entry


Finding = Learned | Missed | Observed
