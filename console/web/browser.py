"""Open the console in the user's browser."""

import threading
import webbrowser
from collections.abc import Generator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ...actors.files import replace_file
from .access import WebAccess

WAIT_FOR_BROWSER_S = 20


@contextmanager
def browser_sent_to(home: Path, access: WebAccess) -> Generator[None]:
    """The file that holds the token is gone soon, and at the end of the block at the latest."""
    page = leading_page(home, access)
    remove = partial(page.unlink, missing_ok=True)
    # In a thread, because a browser in the terminal does not return.
    opening = threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True)
    (timer := threading.Timer(WAIT_FOR_BROWSER_S, remove)).start()
    try:
        opening.start()
        yield
    finally:
        timer.cancel()
        remove()


def leading_page(home: Path, access: WebAccess) -> Path:
    """A private file that leads there, because other users can read a program's arguments."""
    file = home / f"web-{access.port}.html"
    page = f'<!doctype html><meta http-equiv="refresh" content="0;url={access.url}">'
    replace_file(file, page.encode())
    return file
