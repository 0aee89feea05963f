"""What the hosts share as workers. Each prints the same records as it does as a provider."""

import os
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, cast

from msgspec import Struct

from ...protocol.bridge import Settings
from ...protocol.errors import HardwonError
from ...protocol.provider import Access, Inquiry
from ...protocol.worker import Work
from ..answers import Report
from ..settings.files import Draft
from . import COMMON_VARIABLES, Headless, Run
from .texts import records

_NO_INQUIRY = Inquiry("", "", {}, "", 0, 0)
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


class _Record(Struct):
    type: str


def record_types(out: bytearray) -> list[str]:
    return [record.type for record in records(out, _Record)]


class HostWorker:
    """A worker, but for how its host reaches a model, is started, and tells of its calls."""

    provider: Headless
    login_advice: str

    def count_calls(self, out: bytearray) -> int:
        raise NotImplementedError

    def find(self, model: str) -> str:
        if why := Headless.why_unavailable(self.provider, Access(os.environ, "", Path()), model):
            raise HardwonError(f"Nothing can be run: {why}.")
        return self.provider.find(os.environ) or self.provider.program

    def at_home(self, home: Path) -> Mapping[str, str]:
        return {}

    def own_sandbox(self) -> str:
        return ""

    def read(self, out: bytearray, err: bytearray, status: int | None) -> Work:
        report = self.provider.read(Run(out, err, status=status), _NO_INQUIRY) or Report()
        # Hosts print zeros where their service told them nothing, and a part is not the whole.
        is_known = status is not None and report.usage and report.usage.total
        return Work(
            tool_calls=self.count_calls(out),
            usage=report.usage if is_known else None,
            model=report.model,
            error=report.error if status else "",
        )


def matching(given: Mapping[str, Any], *patterns: str) -> Settings:
    return {key: given[key] for key in given if any(fnmatchcase(key, each) for each in patterns)}


def variables(*patterns: str) -> dict[str, str]:
    """Those of the user's, and what any program needs to reach a service."""
    return matching(os.environ, *patterns, *COMMON_VARIABLES, *_PROXIES, *map(str.lower, _PROXIES))


def logins(folder: Path, place: str, *names: str) -> dict[str, Path]:
    return {f"{place}/{name}": folder / name for name in names if (folder / name).is_file()}


def add_json(file: Path, more: Mapping[str, Any]) -> None:
    draft = Draft()
    draft.edit_json(file, dict, lambda settings: settings.update(more))
    draft.commit()


def table(settings: Mapping[str, Any], *keys: str) -> Settings:
    """Empty if the user's file has none there. The host will say what is wrong with that."""
    found: Any = settings
    for key in keys:
        found = cast(Settings, found).get(key) if isinstance(found, dict) else None
    return cast(Settings, found) if isinstance(found, dict) else {}


def leaves(value: object, path: str = "") -> Iterator[tuple[str, str]]:
    """Each value in some settings, as text, with the keys that lead to it."""
    if isinstance(value, Mapping):
        for key, inner in cast(Mapping[str, object], value).items():
            yield from leaves(inner, f"{path}/{key}")
    elif isinstance(value, list):
        for inner in cast(list[object], value):
            yield from leaves(inner, path)
    else:
        yield path, str(value)
