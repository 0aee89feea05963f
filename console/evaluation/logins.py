"""How the user's login reaches a run's home, and stays out of what is kept of the run."""

import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import yaml

from ...actors.files import replace_file
from ...actors.privacy.redactor import MARK
from ...bridges.headless.working import leaves
from ...protocol.worker import Service

SECRET = re.compile(r"(?i)key|token(?!s)|secret|passw|header|proxy|credential")

_LARGEST = 2**20
_SHORTEST_SECRET = 8
_WORD = re.compile(r"[\w.~+/-]{16,}")


def lend(logins: Mapping[str, Path], home: Path) -> None:
    """As links. A token that is renewed voids the old one, so a copy would sign the user out."""
    for name, file in logins.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            (home / name).symlink_to(file.resolve())
        except OSError:  # Windows lets few users make one.
            shutil.copy2(file, home / name)


def take_back(logins: Mapping[str, Path], home: Path) -> None:
    """Some hosts put the renewed login in the place of the link."""
    for name, file in logins.items():
        with suppress(OSError, ValueError):
            if (lent := home / name).is_symlink() or not lent.is_file():
                continue
            is_newer = lent.stat().st_mtime > file.stat().st_mtime
            if is_newer and lent.stat().st_size < _LARGEST and _has_all_of(lent, file):
                replace_file(file, lent.read_bytes())


def _has_all_of(renewed: Path, login: Path) -> bool:
    """What is empty, cut off or signed out must not take the place of one. JSON is YAML too."""
    try:
        new, old = (dict(leaves(yaml.safe_load(file.read_bytes()))) for file in (renewed, login))
    except (yaml.YAMLError, RecursionError):
        return False
    return all(new.get(path) for path in old if old[path] and SECRET.search(path))


def secrets_in(service: Service, passed: Mapping[str, str]) -> set[str]:
    found = {*passed.values()}
    given = leaves([service.settings, service.variables])
    found.update(value for path, value in given if SECRET.search(path))
    for file in service.logins.values():
        with suppress(OSError):
            found.update(_WORD.findall(file.read_text("utf-8", "replace")))
    return {secret for secret in found if len(secret) >= _SHORTEST_SECRET}


def without(secrets: set[str], text: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MARK)
    return text
