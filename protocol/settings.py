"""The user's settings, from `config.toml` in the data folder."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from .errors import HardwonError

Seconds = Annotated[float, msgspec.Meta(gt=0)]


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    idle_exit_s: Seconds = 1800
    hang_limit_s: Seconds = 10
    own_process: frozenset[Literal["capture", "curator", "retrieval"]] = frozenset()


def load_settings(home: Path) -> Settings:
    file = home / "config.toml"
    if not file.exists():
        return Settings()
    try:
        return msgspec.toml.decode(file.read_text("utf-8-sig"), type=Settings)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise HardwonError(f"{file}: {error}. Correct the file or remove it.") from None
