"""For a process that somebody is waiting for."""

import gc
from collections.abc import Generator
from contextlib import contextmanager


@contextmanager
def importing_quickly() -> Generator[None]:
    """Nothing that imports make is garbage, and to look through it takes a fifth of their time."""
    gc.disable()
    yield
    gc.freeze()
    gc.enable()
