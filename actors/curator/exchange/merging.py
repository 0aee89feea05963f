"""What a memory becomes when a teammate has changed it. This is a pure function."""

from typing import NamedTuple, get_args

from msgspec.structs import replace

from ....protocol.exchange import Arrival, Copy, SharedState
from ....protocol.memory import Memory

_BY_WEIGHT = get_args(SharedState)


class Merged(NamedTuple):
    memory: Memory
    is_conflict: bool  # Both have edited it. Theirs stands, since the hub has it already.


def merged(ours: Memory, base: Copy, theirs: Arrival, is_due: bool) -> Merged:
    """`is_due` if something was decided here that they had not seen."""
    change = theirs.change
    assert change
    if ours.state == "forgotten":
        return Merged(ours, False)
    if ours.state in _BY_WEIGHT:
        rivals = (change.state, ours.state) if is_due else (change.state,)
        state = max(rivals, key=_BY_WEIGHT.index)
    else:  # It was put off or rejected for this machine alone.
        state = ours.state if change.state == "active" else change.state
    ends = {ours.expires_at, change.expires_at} - {base.expires_at} or {base.expires_at}
    new = replace(
        ours,
        state=state,
        expires_at=min(filter(None, ends), default=None),
        tier="knowledge" if (ours.tier, change.tier) == ("recovery", "knowledge") else ours.tier,
    )
    if not change.content or theirs.mark == base.mark or change.content.body == ours.body:
        return Merged(new, False)
    # An approval was of the text before, but that of a fix was of its steps.
    hold = ours.hold if ours.body.fix else theirs.hold
    new = replace(new, body=change.content.body, revision=ours.revision + 1, hold=hold)
    return Merged(new, is_conflict=ours.revision != base.revision)
