"""Releases, their differences and rollbacks in words."""

import difflib
from collections.abc import Iterator

from ...protocol import cards
from ...protocol.memory import Body
from ...protocol.releases import Change, Release, Step, Texts
from ...protocol.text import count, date, one_line

KINDS = ("added", "withdrawn", "revised")

_CAUSES = {"command": "", "daily": " · daily", "rollback": " · before a rollback"}


def in_short(release: Release) -> str:
    return f"{release.id} of {date(release.at)}"


def line_of(release: Release) -> str:
    numbers = (release.added, release.withdrawn, release.revised)
    changes = ", ".join(f"{n:,} {kind}" for n, kind in zip(numbers, KINDS, strict=True) if n)
    size = count(release.memories, "memory", "memories")
    size += changes and f" ({changes})"
    return f"{release.id}  {date(release.at)}  {size}{_CAUSES[release.cause]}"


def kind_of(change: Change) -> str:
    return "added" if not change.before else "revised" if change.after else "withdrawn"


def difference(change: Change, texts: Texts) -> Iterator[str]:
    def lines(body: Body | None) -> list[str]:
        return cards.content(body).split("\n") if body else []

    kind, old, new = kind_of(change), lines(texts.before), lines(texts.after)
    revisions = f", revision {change.before} to {change.after}" if kind == "revised" else ""
    state = "" if texts.state == "active" else f" (now {texts.state})"
    yield f"{change.id} {kind}{revisions}{state}"
    if old == new and texts.state != "forgotten":
        yield "   Its text is the same."
    for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag == "equal":
            yield from (f" {line}" for line in old[i:j])
        else:
            yield from (f"-{line}" for line in old[i:j])
            yield from (f"+{line}" for line in new[k:m])


def more(number: int) -> list[str]:
    return [f"… and {number:,} more; --all prints them."] if number > 0 else []


def steps_in_words(steps: list[Step], most: int, is_done: bool) -> Iterator[str]:
    headings = {
        "taken_out": "Took out of use" if is_done else "Takes out of use",
        "brought_back": "Brought back" if is_done else "Brings back",
        "left": "Left" if is_done else "Leaves",
    }
    for outcome, heading in headings.items():
        if some := [step for step in steps if step.outcome == outcome]:
            yield f"{heading} {count(len(some), 'memory', 'memories')}:"
            for step in some[:most]:
                title = cards.inline(one_line(step.title, 60))
                yield f"  {step.id}  “{title}”" + (step.why and f": {step.why}")
            yield from (f"  {line}" for line in more(len(some) - most))
