"""What the hub is to be told of a memory, if anything. `--dry-run` prints just this."""

import math
from typing import cast, get_args

from msgspec import json

from ...actors import sharing
from ...bridges.hub.log import LARGEST_CONTENT
from ...protocol.errors import HardwonError
from ...protocol.exchange import Change, Content, Copy, SharedState, SharedTier, in_range
from ...protocol.governance import Decision
from ...protocol.memory import Memory
from ...storage import history, memories
from .arrivals import is_sound, mark_of
from .session import Session

_BY_AN_AGENT = "An agent reported a counterexample."


def change_for(
    session: Session, memory: Memory, copy: Copy | None, entry: float = math.inf
) -> Change | None:
    """As of that entry of its history. Raises HardwonError if it cannot be sent."""
    if not copy and sharing.why_not(memory):
        return None
    if copy and copy.version and copy.state == "forgotten":
        return None
    copy, db = copy or Copy(), session.db
    stored = memories.as_stored(db, memory.id).state if memory.expires_at else memory.state
    state = cast("SharedState", stored if stored in get_args(SharedState) else copy.state)
    # What was withdrawn before it ever left does not leave now.
    may_leave = state == "active" or (state != "forgotten" and copy.mark)
    is_edited = not copy.mark or memory.revision != copy.revision
    content = _content_of(session, memory) if may_leave and is_edited else None
    if content and mark_of(content.body) == copy.mark:
        content = None
    expires_at = memory.expires_at and in_range(memory.expires_at)
    is_known = (state, memory.tier, expires_at) == (copy.state, copy.tier, copy.expires_at)
    if copy.version and is_known and not content:
        return None
    decisions = [each for each in history.of_memory(db, memory.id) if each.number <= entry]
    return Change(
        id=memory.id,
        version=copy.version + 1,
        state=state,
        tier=cast("SharedTier", memory.tier),
        expires_at=expires_at,
        made_at=decisions[-1].at,
        reason=_reason(session, decisions, state) if may_leave and copy.version else "",
        content=content,
    )


def _content_of(session: Session, memory: Memory) -> Content:
    is_fix = bool(memory.body.fix)
    content = Content(
        body=session.outward(memory.body),
        fault=memory.fault,
        fix_key=memories.essence(session.db, memory) if is_fix else "",
        evidence=memory.evidence,
        worked=memory.worked if is_fix else 0,
        tried=memory.tried if is_fix else 0,
    )
    if not is_sound(content, memory.tier):
        raise HardwonError("its signature or a file's hash is malformed; store it anew")
    if len(json.encode(content)) > LARGEST_CONTENT:
        raise HardwonError(f"it is larger than {LARGEST_CONTENT:,} bytes; shorten it")
    return content


def _reason(session: Session, decisions: list[Decision], state: SharedState) -> str:
    """An agent's words may hold anything of its conversation, and so stay here."""
    last = next((d for d in reversed(decisions) if d.action != "kept"), decisions[-1])
    if last.state != state or last.by == "teammate":
        return ""
    return session.outward_text(last.reason) if last.by in ("person", "hardwon") else _BY_AN_AGENT
