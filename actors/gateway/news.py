"""Events and cards as lines of the live feed."""

from ...protocol.events import Event, Ran
from ...protocol.messages import News
from ...protocol.packs import Shown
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


def of_card(event: Event, shown: Shown) -> News:
    return News(
        at=event.at,
        kind="card",
        project=event.place.project,
        host=event.host,
        memory=shown.memory,
        text=f"{shown.memory or shown.title}, {count(shown.characters, 'character')}",
    )
