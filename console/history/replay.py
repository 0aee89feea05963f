"""Read one transcript into the journal. It is heavy, and meant for a process of low priority."""

import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ...actors.gateway.cleaning import clean
from ...actors.gateway.recorder import real_folder
from ...actors.privacy.redactor import Redactor
from ...bridges.hosts import HOSTS
from ...protocol.errors import HardwonError, UnreadablePayload
from ...protocol.events import Observation
from ...protocol.messages import Replay, Replayed
from ...protocol.past import Reading, Transcript
from ...protocol.text import digest

Send = Callable[[Replay, Any], Any]  # `Client.about_project`, in the checkout.

_SLICE_EVENTS, _SLICE_BYTES = 200, 2**22  # The bytes are the transcript's.
_LONGEST_STALL_S = 60


class Progress(Struct, frozen=True, kw_only=True):
    """Of one transcript, from its start."""

    bytes_read: int = 0
    new: int = 0
    known: int = 0
    ignored: int = 0
    unreadable: int = 0


def replay(
    transcript: Transcript, checkout: Path, batch: str, send: Send, redactor: Redactor
) -> Iterator[Progress]:
    """Yields after each slice, each second while it waits, and at the end. It is safe to repeat.

    Raises HardwonError if the project is switched off, or if nothing is being learned any more.
    """
    reading, progress = Reading(), Progress()
    for steps in _slices(_cleaned(transcript, checkout, redactor, reading), reading):
        request = Replay(host=transcript.host, batch=batch, steps=steps)
        give_up = time.monotonic() + _LONGEST_STALL_S
        while (taken := send(request, Replayed | None)) is None:
            if time.monotonic() > give_up:
                raise HardwonError("Learning has stalled. See `hardwon status`, then try again.")
            yield progress
            time.sleep(0.02)
        progress = Progress(
            bytes_read=min(reading.bytes_read, transcript.size),
            new=progress.new + taken.new,
            known=progress.known + taken.known,
            ignored=progress.ignored + taken.ignored,
            unreadable=reading.unreadable,
        )
        yield progress
    yield replace(progress, bytes_read=transcript.size, unreadable=reading.unreadable)


def _slices(steps: Iterator[Observation], reading: Reading) -> Iterator[list[Observation]]:
    held: list[Observation] = []
    began = 0
    for step in steps:
        held.append(step)
        if len(held) >= _SLICE_EVENTS or reading.bytes_read - began > _SLICE_BYTES:
            yield held
            held, began = [], reading.bytes_read
    if held:
        yield held


def _cleaned(
    transcript: Transcript, checkout: Path, redactor: Redactor, reading: Reading
) -> Iterator[Observation]:
    folder_of, at = lru_cache(maxsize=64)(real_folder), 0.0
    for seen in HOSTS[transcript.host].read_transcript(transcript, checkout, reading):
        at = seen.at or at
        try:
            if not at > 0:
                raise UnreadablePayload("it has no time")
            cwd, activity = folder_of(seen.cwd), clean(seen.activity, redactor)
        except UnreadablePayload:
            reading.unreadable += 1
            continue
        call = seen.call or digest(seen.session, seen.agent, activity.kind, str(at))
        # A clock that ran ahead must not make it the newest for years.
        yield replace(seen, cwd=cwd, activity=activity, call=call, at=min(at, time.time()))
