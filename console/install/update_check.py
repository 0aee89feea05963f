"""The update check. It is off until a feed is named, and it installs nothing."""

import subprocess
import sys
import time
from pathlib import Path

from msgspec import DecodeError, Struct, json

from ...actors.files import replace_file
from ..home import own_command

DAY_S = 86_400


class State(Struct):
    feed: str = ""
    checked_at: float = 0
    newer: str = ""  # A version that is newer than `than`, which ran then.
    than: str = ""
    told: str = ""
    snoozed_until: float = 0
    trouble: str = ""


def load(home: Path) -> State:
    try:
        return json.decode((home / "updates.json").read_bytes(), type=State)
    except (OSError, DecodeError):
        return State()


def save(home: Path, state: State) -> None:
    replace_file(home / "updates.json", json.encode(state))


def own_version() -> str:
    from importlib.metadata import version  # Here, because it is slow to import.

    return version("hardwon")


def tell_and_look(home: Path) -> None:
    """After a person's command, which is the one time at which they can be told."""
    state, now = load(home), time.time()
    if not state.feed or now < state.snoozed_until:
        return
    is_due = not 0 <= now - state.checked_at < DAY_S
    is_news = state.newer not in ("", state.told) and state.than == own_version()
    if is_news:
        snooze = "`hardwon updates snooze` reminds you in a week"
        print(f"Hardwon {state.newer} is out, and this is {state.than}; {snooze}.", file=sys.stderr)
        state.told = state.newer
    if is_due or is_news:
        state.checked_at = now if is_due else state.checked_at
        save(home, state)
    if is_due:
        nowhere = subprocess.DEVNULL
        command = [*own_command(), "updates", "check"]
        subprocess.Popen(
            command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        )
