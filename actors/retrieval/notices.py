"""What a reader must be told about the memories that it was shown."""

import sqlite3

from msgspec.structs import replace

from ...protocol import cards
from ...protocol.events import Event, Prompted
from ...protocol.packs import Notice
from ...storage import history, memories, showings
from ..prompts.typed import is_bare_continue
from .staleness import checked


def begins_a_run(event: Event) -> bool:
    """Until the next one, an agent keeps the version of a skill that it has begun with."""
    return isinstance(event.activity, Prompted) and not is_bare_continue(event.activity.text)


def due(db: sqlite3.Connection, event: Event) -> list[Notice]:
    notices: list[Notice] = []
    for notice in showings.untold(db, event):
        memory, news, reason = memories.wherever(db, notice.memory), notice.news, ""
        is_outdone = news == "revised" or (news, memory.tier) == ("superseded", "candidate")
        if memory.body.kind == "skill" and is_outdone and not begins_a_run(event):
            continue
        if notice.news == "stale":
            if not (memory := checked(memory, notice.checkout)).stale:
                continue
        elif notice.news != "forgotten" and (decisions := history.of_memory(db, memory.id)):
            # An agent's words reach no other agent unreviewed, and no project's reach another.
            last = decisions[-1]
            is_ours = notice.checkout == event.place.checkout
            is_vouched_for = last.by in ("person", "teammate", "hardwon")
            is_the_cause = last.action.startswith(notice.news) and is_vouched_for
            reason = last.reason if is_ours and is_the_cause else ""
            news = last.action if is_ours and is_the_cause else news  # It may name a successor.
        notices.append(replace(notice, text=cards.notice(memory, news, reason)))
    return notices
