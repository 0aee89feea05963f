"""Items of the live feed as aligned lines that fit a terminal."""

import time
from dataclasses import dataclass, field
from itertools import accumulate

from wcwidth import wcwidth

from ...protocol.news import News
from ...protocol.text import count, plain
from ..colours import Style, paint

_PROJECT, _WHO, _WHAT = 12, 11, 9  # Columns.
_LEAST_TEXT = 24
_STYLES: dict[str, Style] = {
    "failure": "red",
    "success": "green",
    "memory": "magenta",
    "card": "cyan",
    "notice": "yellow",
    "denial": "red",
    "review": "blue",
    "restart": "yellow",
    "down": "red",
    "set aside": "red",
}


def _day(at: float) -> str:
    return time.strftime("%A, %Y-%m-%d", time.localtime(at))


@dataclass
class Lines:
    is_replay: bool
    _last_day: str = field(init=False)

    def __post_init__(self) -> None:
        self._last_day = "" if self.is_replay else _day(time.time())

    def of(self, news: News, project: str | None, width: int) -> list[str]:
        """Its line, behind one that names the day if that has changed."""
        before, self._last_day = self._last_day, _day(news.at)
        heading = [paint(_cut(f"── {self._last_day} ──", width), "bold")]
        return [*(heading if before != self._last_day else []), _line(news, project, width)]


def _line(news: News, project: str | None, width: int) -> str:
    who = news.host or news.actor or ("curator" if news.project else "supervisor")
    what = news.outcome or ("" if news.kind == "event" else news.kind.replace("_", " "))
    cells: list[tuple[str, Style | None]] = [
        (time.strftime("%H:%M:%S", time.localtime(news.at)), "dim"),
        *([] if project is None else [(_padded(_tidy(project), _PROJECT), None)]),
        (_padded(_tidy(who), _WHO), None if news.host else "dim"),
        (_padded(what, _WHAT), _STYLES.get(what, "dim")),
    ]
    room = width - sum(_width(text) + 2 for text, _ in cells)
    cards = _cards(news, room - _LEAST_TEXT)
    room -= _width(cards) + 2 if cards else 0
    cells.extend([(_cut(_tidy(news.text), room), None), (cards, "cyan")])
    parts: list[str] = []
    for text, style in cells:  # Only in a very narrow terminal is there more to cut.
        if text := _cut(text, width):
            parts.append(paint(text, style) if style and text.strip() else text)
            width -= _width(text) + 2
    return "  ".join(parts).rstrip()


def _cards(news: News, room: int) -> str:
    """Their ids give way first, and their cost never."""
    if not news.cards:
        return ""
    cost = count(sum(card.characters for card in news.cards), "char")
    names = ", ".join(card.memory or _cut(_tidy(card.title), 24) for card in news.cards)
    named = f"◂ {names} · {cost}"
    return named if _width(named) + 2 <= room else f"◂ {count(len(news.cards), 'card')} · {cost}"


def _tidy(text: str) -> str:
    return " ".join(plain(text).split())


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(max(wcwidth(each), 0) for each in text)


def _cut(text: str, width: int) -> str:
    if _width(text) <= width:
        return text
    kept = sum(so_far < width for so_far in accumulate(map(_width, text)))
    return f"{text[:kept]}…" if width > 0 else ""


def _padded(text: str, width: int) -> str:
    text = _cut(text, width)
    return text + " " * (width - _width(text))
