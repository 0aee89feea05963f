"""Events and cards as lines of the live feed."""

from ...protocol.events import Event, Ran
from ...protocol.messages import Card, News
from ...protocol.text import count


def of_event(event: Event) -> News:
    outcome = event.outcome if isinstance(event.activity, Ran) else None
    project = event.place.project
    return News(
        at=event.at,
        kind="event",
        project=project,
        host=event.host,
        outcome=outcome,
        text=event.gist,
    )


def of_card(failure: Event, card: Card) -> News:
    return News(
        at=failure.at,
        kind="card",
        project=failure.place.project,
        host=failure.host,
        memory=card.memory,
        text=f"{card.memory or 'no fix seen'}, {count(len(card.text), 'character')}",
    )
