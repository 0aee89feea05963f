"""Ask retrieval for a hook's pack, hand it over in time, and record that it was shown."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import trio
from msgspec import Raw

from ...protocol.bridge import Bridge
from ...protocol.errors import HardwonError
from ...protocol.events import Event, Prompted, Started
from ...protocol.messages import Hook, Recall
from ...protocol.packs import Pack
from ...storage import failures, memories, news, packs, showings
from ...storage.database import Database
from ...storage.statements import Statement
from .. import feed_items, triggers
from ..runtime.feed import Feed
from ..runtime.inbox import Reply
from ..runtime.reference import Reference
from .recorder import Recorded

_RECALL_LIMIT_S = 0.5
_REPLY_MARGIN_S = 0.05  # For the reply to reach a client that is about to give up.
_MOST_EVENTS, _MOST_READERS = 6, 200

Reader = tuple[str, str]  # A conversation, and a subagent of it.


@dataclass
class Courier:
    db: Database
    retrieval: Reference
    feed: Feed
    # Events whose cards a host could not take yet, or must be given again. A restart drops them.
    _owed: dict[Reader, list[Event]] = field(default_factory=dict[Reader, list[Event]])
    _readers: WeakValueDictionary[Reader, trio.Lock] = field(
        default_factory=WeakValueDictionary[Reader, trio.Lock]
    )

    async def deliver(
        self, hook: Hook, bridge: Bridge, recorded: Sequence[Recorded], reply: Reply
    ) -> None:
        """Replies, and only then writes down what came of each event."""
        events = [each.event for each in recorded]
        last = events[-1]
        reader = last.conversation, last.agent
        owed = self._owed.pop(reader, [])
        fresh = [e for e in events if e.agent == last.agent and self._calls_for_recall(e)]
        fresh = [e for e in fresh if not any(_repeats(e, earlier) for earlier in owed)]
        if not bridge.context_lasts_s and any(isinstance(e.activity, Prompted) for e in fresh):
            owed = [e for e in owed if isinstance(e.activity, Started)]  # A new turn has begun.
        asking = _within_bounds([*owed, *fresh])
        hears = bridge.hears(hook.event)
        if asking and not (hears and bridge.context_lasts_s):
            self._owed[reader] = asking
            if len(self._owed) > _MOST_READERS:
                del self._owed[next(iter(self._owed))]
        if not (hears and (asking or showings.untold(self.db.reader, last))):
            await reply(Raw(bridge.reply(hook.event, "")))
            return await self._write([packs.miss(fresh, "waiting")])
        # Calls of one agent can fail alike at the same moment. Only the first gets the card.
        async with self._readers.setdefault(reader, trio.Lock()):
            ask = Recall(events=asking or [last], context_lasts_s=bridge.context_lasts_s)
            pack = await self._pack_in_time(hook, ask)
            await reply(Raw(bridge.reply(hook.event, pack.text if pack else "")))
            unanswered = fresh + packs.waiting_among(self.db.reader, owed)
            if not pack:
                return await self._write([packs.miss(unanswered, "late")])
            # A pack that is only rendered again must not take the place of its first account.
            if unanswered or pack.shown or pack.notices:
                await self._write(_account(recorded[-1], unanswered, pack))
            return None

    async def catch_up(self) -> None:
        """Return once each pack that has gone out is recorded. Its reader may act on it at once."""
        for delivering in list(self._readers.values()):
            async with delivering:
                pass

    async def _write(self, statements: list[Statement]) -> None:
        with trio.CancelScope(shield=True):
            await self.db.write(statements)

    def _calls_for_recall(self, event: Event) -> bool:
        """Most steps do not, and those are spared the way to retrieval and back."""
        if triggers.always_calls_for_recall(event):
            return True
        if isinstance(event.activity, Prompted):
            return False
        db, project = self.db.reader, event.place.project
        return memories.has_triggers(db, project) and memories.has_triggers(
            db, project, triggers.of_work(event)
        )

    async def _pack_in_time(self, hook: Hook, ask: Recall) -> Pack | None:
        def time_left() -> float:
            return hook.deadline_ms / 1000 - _REPLY_MARGIN_S - self.feed.now()

        try:
            pack = await self.retrieval.ask(ask, Pack, max(min(time_left(), _RECALL_LIMIT_S), 0))
        except HardwonError:
            return None
        return pack if time_left() > 0 else None


def _account(last: Recorded, answered: list[Event], pack: Pack) -> list[Statement]:
    event = last.event
    return [
        *showings.record(event, pack),
        packs.keep(event, pack, "own" if last.is_new else "again"),
        packs.carry([each for each in answered if each.seq != event.seq], event),
        failures.note_answer(event, answered, pack),
        news.add(feed_items.beside(event, pack, with_cards=not last.is_new)),
    ]


def _repeats(event: Event, earlier: Event) -> bool:
    is_start = isinstance(event.activity, Started)
    return event.activity == earlier.activity if is_start else event == earlier


def _within_bounds(events: list[Event]) -> list[Event]:
    """The oldest steps go first, since the start and the prompt bear on the whole turn."""
    steps = [e for e in events if not isinstance(e.activity, Started | Prompted)]
    dropped = steps[: max(len(events) - _MOST_EVENTS, 0)]
    return [e for e in events if e not in dropped][-_MOST_EVENTS:]
