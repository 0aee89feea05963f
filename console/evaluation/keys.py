"""The user's keys and tokens stay out of what is kept of a run."""

import re
from collections.abc import Mapping
from contextlib import suppress

from ...actors.privacy.redactor import MARK
from ...bridges.headless.working import leaves
from ...protocol.worker import Service

_SECRET = re.compile(r"(?i)key|token(?!s)|secret|passw|header|proxy|credential")
_SHORTEST_SECRET = 8
_WORD = re.compile(r"[\w.~+/-]{16,}")


def is_secret(path: str, value: str) -> bool:
    """The address of a provider that is named `proxy` or `portkey` is none."""
    is_address = value.startswith(("http://", "https://")) and "header" not in path.lower()
    return bool(_SECRET.search(path.rpartition("/")[2] if is_address else path))


def secrets_in(service: Service, passed: Mapping[str, str]) -> set[str]:
    found = {*passed.values()}
    given = leaves([service.settings, service.variables])
    found.update(value for path, value in given if is_secret(path, value))
    for file in service.logins.values():
        with suppress(OSError):
            found.update(_WORD.findall(file.read_text("utf-8", "replace")))
    return {secret for secret in found if len(secret) >= _SHORTEST_SECRET}


def without(secrets: set[str], text: str) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MARK)
    return text
