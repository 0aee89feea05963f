"""Long output, cut to its head, its tail and its error lines."""

from collections.abc import Iterable

from .log import troubled


def excerpt(text: str, limit: int, keep: str = "") -> str:
    """About `limit` characters of `text`, in whole lines. Lines that hold `keep` go first."""
    if len(text) <= limit:
        return text
    lines = [_shorten(line, limit // 8) for line in text.split("\n")]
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
            kept.append(f"[… {at - previous - 1} lines]")
        kept.append(lines[at])
        previous = at
    return "\n".join(kept)


def _shorten(line: str, limit: int) -> str:
    """Cut at a space: half a secret is one that no rule finds any more."""
    return line if len(line) <= limit else line[:limit].rpartition(" ")[0] + " […]"
