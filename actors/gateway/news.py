"""Events and cards as lines of the live feed."""

from functools import partial

from ...protocol.events import Event, Ran
from ...protocol.messages import News
from ...protocol.packs import Pack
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


def of_pack(event: Event, pack: Pack) -> list[News]:
    news = partial(News, at=event.at, project=event.place.project, host=event.host)
    notices = [
        news(kind="notice", memory=n.memory, text=f"{n.memory} {n.news}") for n in pack.notices
    ]
    return notices + [
        news(
            kind="card",
            memory=s.memory,
            text=f"{s.memory or s.title}, {count(s.characters, 'character')}",
        )
        for s in pack.shown
    ]
