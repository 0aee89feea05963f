"""Long output, cut to its head, its tail and its error lines."""

from collections.abc import Iterable

from ...protocol.events import CUT
from .log import troubled

_END = 50_000  # Characters.
_LOUDEST = ("rror", "ERROR", "atal", "FAIL", "xception", "not found", "panic")
_MOST_SKIMMED = 20  # Lines for each of those.


def excerpt(text: str, limit: int, keep: str = "") -> str:
    """About `limit` characters of `text`, in whole lines. Lines that hold `keep` go first."""
    if len(text) <= limit:
        return text
    lines = [_shorten(line, limit // 8) for line in _skim(text).split("\n")]
    everything = range(len(lines))
    first = [at for at in everything if keep and keep in lines[at]][:1]
    chosen: set[int] = set()

    def take(positions: Iterable[int], room: int) -> None:
        for at in positions:
            if at not in chosen and (room := room - len(lines[at]) - 1) < 0:
                return
            chosen.add(at)

    take(everything, limit // 4)
    take(reversed(everything), limit * 3 // 8)
    take([*first, *troubled(lines)], limit * 3 // 8)
    kept: list[str] = []
    previous = -1
    for at in sorted(chosen):
        if at > previous + 1:
            kept.append(CUT)
        kept.append(lines[at])
        previous = at
    return "\n".join(kept)


def _skim(text: str) -> str:
    """Of megabytes, only the ends and a few lines are worth splitting into lines."""
    if len(text) <= 3 * _END:
        return text
    start, stop = text.find("\n", _END), text.rfind("\n", 0, -_END)
    if not 0 <= start < min(stop, 2 * _END) or stop < len(text) - 2 * _END:
        return f"{text[:_END].rpartition(' ')[0]} {CUT} {text[-_END:].partition(' ')[2]}"
    found: dict[int, str] = {}
    for sign in _LOUDEST:
        at = start
        for _ in range(_MOST_SKIMMED):
            if (at := text.find(sign, at, stop)) < 0:
                break
            begin, at = text.rfind("\n", 0, at) + 1, text.find("\n", at)
            found[begin] = _shorten(text[begin:at], _END // 100)
    middle = [found[begin] for begin in sorted(found)]
    return "\n".join([text[:start], CUT, *middle, CUT, text[stop + 1 :]])


def _shorten(line: str, limit: int) -> str:
    """Cut at a space: half a secret is one that no rule finds any more."""
    return line if len(line) <= limit else line[:limit].rpartition(" ")[0] + f" {CUT}"
