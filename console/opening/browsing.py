"""Send the user's browser to a console, and see whether it comes."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import trio

from ...protocol.errors import HardwonError
from ..web.access import WebAccess
from ..web.browser import WAIT_FOR_BROWSER_S, leading_page
from .consoles import BY_HAND

# `webbrowser` chooses once for each process, by that process's environment.
_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"


async def send_browser(
    home: Path, access: WebAccess, environment: Mapping[str, str], has_come: trio.Event
) -> None:
    """The page that holds the token is on disk no longer than the browser needs it."""
    page = leading_page(home, access)
    try:
        opener = _start(page, environment)
        with trio.move_on_after(WAIT_FOR_BROWSER_S):
            while not (has_come.is_set() or opener.poll()):  # noqa: ASYNC110 (it may never end)
                await trio.sleep(0.02)
    finally:
        page.unlink(missing_ok=True)
    if not has_come.is_set():
        cause = "No browser was found" if opener.poll() else "The browser did not open the console"
        raise HardwonError(f"{cause}. {BY_HAND}")


def _start(page: Path, environment: Mapping[str, str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-c", _OPEN, page.as_uri()],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # It may become the user's browser, which outlives this process.
    )
