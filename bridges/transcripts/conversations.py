"""A past conversation lies in several pieces: its own, and one for each subagent."""

import heapq
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from ...protocol.events import Observation
from ...protocol.past import Reading, Transcript
from ...protocol.text import digest

P = TypeVar("P")


def in_files(host: str, files: Sequence[Path]) -> list[Transcript]:
    """One, or none if its own file, the first, is gone or has a name that is no text."""
    found: list[tuple[str, os.stat_result]] = []
    for file in files:
        try:
            found.append((str(file.absolute()).encode().decode(), file.stat()))
        except (OSError, UnicodeError):
            if not found:
                return []
    transcript = Transcript(
        host=host,
        name="\n".join(name for name, _ in found),
        size=sum(stat.st_size for _, stat in found),
        stamp=digest(*(f"{stat.st_size} {stat.st_mtime_ns}" for _, stat in found)),
        changed_at=max(stat.st_mtime for _, stat in found),
    )
    return [transcript]


def files_of(transcript: Transcript) -> list[Path]:
    return [Path(name) for name in transcript.name.split("\n")]


def interleaved(
    pieces: Sequence[P],
    read: Callable[[P, Reading], Iterator[Observation]],
    reading: Reading | None,
) -> Iterator[Observation]:
    """In the order of time, since a subagent's edit may be what cured its parent's failure.

    There may be hundreds of pieces, so each is open only from its first step to its last.
    """
    reading = reading or Reading()
    heap: list[tuple[float, int, Observation | None, Iterator[Observation]]] = []
    for number, piece in enumerate(pieces):
        first = next(read(piece, Reading()), None) if number else None
        heapq.heappush(heap, ((first and first.at) or 0, number, None, read(piece, reading)))
    while heap:
        at, number, step, rest = heapq.heappop(heap)
        if step:
            yield step
        if step := next(rest, None):
            heapq.heappush(heap, (step.at or at, number, step, rest))
