"""Events and their packs as items of the live feed."""

from collections.abc import Sequence
from functools import partial

from ..protocol.events import Event, Ran
from ..protocol.news import Card, News
from ..protocol.packs import Pack, Shown


def of_event(event: Event, shown: Sequence[Shown]) -> News:
    outcome = event.outcome if isinstance(event.activity, Ran) else None
    return _about(event)(kind="event", outcome=outcome, text=event.gist, cards=_cards(shown))


def beside(event: Event, pack: Pack, with_cards: bool) -> list[News]:
    """What the event's own item does not tell of its pack."""
    news = partial(_about(event), at=pack.at)
    items = [
        news(kind="notice", memory=n.memory, text=f"{n.memory} {n.news}") for n in pack.notices
    ]
    if with_cards and pack.shown:
        items.append(news(kind="card", text=event.gist, cards=_cards(pack.shown)))
    return items


def _about(event: Event) -> partial[News]:
    return partial(
        News,
        at=event.at,
        project=event.place.project,
        host=event.host,
        conversation=event.conversation,
        seq=event.seq,
    )


def _cards(shown: Sequence[Shown]) -> tuple[Card, ...]:
    return tuple(Card(memory=s.memory, title=s.title, characters=s.characters) for s in shown)
