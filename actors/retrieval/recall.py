"""From an event to its pack."""

import math
import sqlite3

from msgspec.structs import replace

from ...protocol import cards
from ...protocol.events import Delegated, Event, Prompted, Started, Unrecognised
from ...protocol.messages import Recall
from ...protocol.packs import UNCONFIRMED, Offer, Pack
from ...storage import guard, journal, showings, skills, switches
from .. import triggers, turns
from ..prompts.typed import only_goes_on
from . import notices
from .for_faults import for_fault
from .for_prompts import Likeness, for_prompt, for_triggers
from .for_starts import for_compaction, for_drafts, for_start, for_task
from .pack import build_pack, is_in
from .staleness import checked
from .withdrawn import is_withdrawn_here

_MOST_PROMPTS = 500
_LONGEST_WAIT_FOR_A_SUBAGENT_S = 120


def question_of(db: sqlite3.Connection, event: Event) -> str:
    """The words that memories are matched against at this event, if there are any."""
    match activity := event.activity:
        case Prompted() if not only_goes_on(activity.text):
            return activity.text
        case Started(source="subagent"):
            return _task_of(db, event)
        case Prompted() | Started(source="compact") if not event.agent:
            return "".join(_requests(db, event)[-1:])
        case _:
            return ""


def _requests(db: sqlite3.Connection, event: Event) -> list[str]:
    return turns.requests(journal.latest(db, event.conversation, ("prompt",), _MOST_PROMPTS))


def _task_of(db: sqlite3.Connection, start: Event) -> str:
    """Hosts name no task when a subagent starts, but start them in the order of their tasks."""
    waiting: list[str] = []
    for event in journal.latest(db, start.conversation, ("delegation", "start"), 50):
        if event.agent == start.agent or start.at - event.at > _LONGEST_WAIT_FOR_A_SUBAGENT_S:
            continue
        if isinstance(event.activity, Delegated):
            waiting.append(event.activity.task)
        elif event.agent and event.at <= start.at:
            waiting = waiting[1:]
    return "".join(waiting[:1])


def recall(db: sqlite3.Connection, ask: Recall, alike: Likeness, budget: int, now: float) -> Pack:
    event = ask.events[-1]
    # The task may have been revised or ended since the earlier events.
    newest = max(reversed(ask.events), key=lambda each: each.at)
    events = [replace(e, task=newest.task, task_revision=newest.task_revision) for e in ask.events]
    offers = [offer for each in reversed(events) for offer in _offers(db, each, alike)]
    # A stale memory gives way to any that holds.
    offers = sorted(
        (_checked(db, offer, event) for offer in offers), key=lambda o: o.form == "stale"
    )
    if switches.read(db, "hints", event.place.project) == "on":
        offers = _with_a_hint(offers)
    due = notices.due(db, event)
    in_context = showings.in_context(
        db, event, now - ask.context_lasts_s if ask.context_lasts_s else math.inf
    )
    in_context |= {(f"stale {n.memory}", n.revision) for n in due if n.news == "stale"}
    pack = replace(build_pack(due, offers, in_context, budget, now), about=event.gist)
    if ask.context_lasts_s:
        return pack
    counted = showings.in_context(db, event, 0)  # What is only rendered again is not shown again.
    return replace(pack, shown=[shown for shown in pack.shown if not is_in(counted, shown)])


def _offers(db: sqlite3.Connection, event: Event, alike: Likeness) -> list[Offer]:
    question = question_of(db, event)
    begins = isinstance(event.activity, Started | Prompted)
    offers = for_task(db, event) + for_drafts(db, event) if begins else []
    return (
        offers
        + _own_offers(db, event)
        + (for_prompt(db, event, question, alike) if question else [])
    )


def _checked(db: sqlite3.Connection, offer: Offer, event: Event) -> Offer:
    if not offer.memory or offer.held not in ("", UNCONFIRMED):
        return offer
    if is_withdrawn_here(db, event.place.project, offer.memory):
        return replace(offer, held="the same was withdrawn in this project")
    memory = checked(offer.memory, event.place.checkout)
    if memory.body.kind == "skill" and not notices.begins_a_run(event):
        memory = skills.as_begun(db, event.conversation, memory)
    if memory.stale:
        return replace(offer, memory=memory, form="stale", text=cards.stale_pointer(memory))
    return replace(offer, memory=memory)


def _with_a_hint(offers: list[Offer]) -> list[Offer]:
    """The best candidate, as a pointer behind all that is published."""
    for offer in offers:
        if offer.held == UNCONFIRMED and offer.memory and not offer.memory.stale:
            hint = replace(offer, held="", form="hint", text=cards.hint(offer.memory))
            return [*(other for other in offers if other is not offer), hint]
    return offers


def _own_offers(db: sqlite3.Connection, event: Event) -> list[Offer]:
    match event.activity:
        case Started(source="compact") if not event.agent:
            return for_compaction(db, event.place.project, _requests(db, event))
        case Started(source="startup" | "clear"):
            return for_start(db, event)
        case Unrecognised():
            handle = showings.handle_of(event.conversation, guard.account_changed_at(db))
            text = f"This conversation's handle is {handle}. Call the tool again with it."
            return [Offer(key=handle, text=text, why="is needed, as the host gave no id")]
        case _:
            return for_fault(db, event) + for_triggers(db, event, triggers.of_work(event))
