"""For a process that makes many memories ready, while the supervisor stores the ones before."""

import gc
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from ..protocol.language.words import remember_more_terms

T = TypeVar("T")

# A slice is one transaction, and a hook may have to wait for it.
MOST_ITEMS, FEW_ITEMS, _SLICE_SIZE = 250, 40, 250_000
_MOST_WAITING = 8

Work = Callable[[], object]


def slices(
    items: list[T], size_of: Callable[[T], int], most: Callable[[], int] = lambda: MOST_ITEMS
) -> Iterator[list[T]]:
    start = size = 0
    for end, item in enumerate(items, 1):
        size += size_of(item)
        if end - start >= most() or size > _SLICE_SIZE or end == len(items):
            yield items[start:end]
            start, size = end, 0


@contextmanager
def in_the_background() -> Generator[Callable[[Work], None]]:
    """Yields a function that has work done in order. The first error ends all, and is raised."""
    remember_more_terms()
    gc.set_threshold(50_000)  # Nearly all that is made is freed at once, or is kept.
    sys.setswitchinterval(0.0005)  # Or each call to the system waits 5 ms for the busy thread.
    waiting: deque[Future[object]] = deque()

    def later(work: Work) -> None:
        before = waiting[-1] if waiting else None
        waiting.append(worker.submit(_after, before, work))
        if len(waiting) > _MOST_WAITING:
            waiting.popleft().result()

    worker = ThreadPoolExecutor(1)
    try:
        yield later
        for each in waiting:
            each.result()
    finally:
        worker.shutdown(cancel_futures=True)


def _after(before: Future[object] | None, work: Work) -> object:
    if before:
        before.result()
    return work()
