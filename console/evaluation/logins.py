"""How the user's login reaches a run's home.

A run gets a copy, so that neither a logout nor a stray command can harm the user's file. But a
renewed token voids the old one. So new tokens, and nothing else, go from each file to the other.
"""

import json
import os
import re
import shutil
import threading
from collections.abc import Generator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

import yaml

from ...actors.files import replace_file

_RENEWED = re.compile(r"(?i)(access|refresh)(_?token)?|id_?token|last_refresh|\w*expir\w*")
_LARGEST = 2**20
_LOOK_S = 0.2


def lend(logins: Mapping[str, Path], home: Path) -> None:
    for name, file in logins.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # The user has signed out, as the host will say.
            shutil.copy2(file, home / name)


@contextmanager
def in_step(logins: Mapping[str, Path], home: Path) -> Generator[None]:
    """The user's own host may be at work meanwhile, and must not be left with a void token."""
    is_over = threading.Event()

    def watch() -> None:
        while not is_over.wait(_LOOK_S):
            share_renewals(logins, home)

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()
        share_renewals(logins, home)


def share_renewals(logins: Mapping[str, Path], home: Path) -> None:
    for name, file in logins.items():
        with suppress(OSError, ValueError, RuntimeError, yaml.YAMLError):  # Such as half written.
            lent = home.resolve() / name
            # A link of the agent's would have some other file read, or written.
            if lent.resolve() == lent and lent.is_file() and lent.stat().st_size < _LARGEST:
                _renew(*sorted((lent, file), key=lambda each: each.stat().st_mtime_ns))


def _renew(older: Path, newer: Path) -> None:
    at = newer.stat().st_mtime_ns
    if at == older.stat().st_mtime_ns or older.suffix not in (".json", ".yaml"):
        return
    is_json = older.suffix == ".json"
    old, new = ((json.loads if is_json else yaml.safe_load)(f.read_bytes()) for f in (older, newer))
    if (renewed := _with_tokens(old, new)) != old:
        text = json.dumps(renewed, indent=2) if is_json else yaml.safe_dump(renewed)
        replace_file(older, text.encode())
        os.utime(older, ns=(at, at))  # Or it would pass for the newer one.


def _with_tokens(old: object, new: object, key: str = "") -> object:
    """No field is added, removed or emptied, and no key, account or address is changed."""
    if isinstance(old, dict) and isinstance(new, dict):
        ours, theirs = cast(dict[str, object], old), cast(dict[str, object], new)
        return {name: _with_tokens(ours[name], theirs.get(name), str(name)) for name in ours}
    before, after = cast(tuple[object, object], (old, new))
    is_alike = any(isinstance(before, k) and isinstance(after, k) for k in (str, int | float))
    return after if is_alike and after and _RENEWED.fullmatch(key) else before
