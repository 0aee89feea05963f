"""The user's settings, from `config.toml` in the data folder."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from .errors import HardwonError

Seconds = Annotated[float, Meta(gt=0, le=100_000_000)]  # Timers overflow, and so does `inf`.
Count = Annotated[int, Meta(ge=0, le=1_000_000_000)]
Patterns = tuple[Annotated[str, Meta(pattern=r"[^/\s]")], ...]
Actors = frozenset[Literal["capture", "curator", "retrieval", "guard", "scheduler"]]


def _means(description: str) -> Meta:
    """For `hardwon config`, and for docs/reference.md."""
    return Meta(description=description)


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    idle_exit_s: Annotated[
        Seconds, _means("The supervisor leaves after this many seconds without a request")
    ] = 1800
    hang_limit_s: Annotated[
        Seconds, _means("An actor that takes more seconds over one piece of work is restarted")
    ] = 10
    pack_characters: Annotated[
        int, Meta(ge=400, le=9000), _means("The most that one reply to a hook may hold")
    ] = 2400
    keep_events_days: Annotated[
        Count, _means("Raw events expire after this many days. 0 keeps them")
    ] = 90
    ignore_paths: Annotated[
        Patterns, _means("What touches these files and folders is never recorded")
    ] = ()
    ignore_commands: Annotated[Patterns, _means("These commands are never recorded")] = ()
    semantic: Annotated[
        Literal["off", "onnx", "ollama"], _means("Search by meaning. `hardwon semantic` sets it")
    ] = "off"
    semantic_model: Annotated[str, _means("Its model. `hardwon semantic` sets it")] = ""
    ollama_port: Annotated[
        int, Meta(ge=1, le=65535), _means("The port of an Ollama on 127.0.0.1")
    ] = 11434
    admin_daily_tokens: Annotated[
        Count, _means("What the admin may spend in a day, in all projects together")
    ] = 200_000
    admin_quiet_s: Annotated[
        Seconds, _means("A conversation with no event for this many seconds counts as finished")
    ] = 600
    admin_limit_s: Annotated[Seconds, _means("The seconds that one call to a model may take")] = 300
    admin_environment: Annotated[
        dict[str, str], _means("Variables for the admin's runs, such as a key")
    ] = {}
    skill_run_actions: Annotated[
        int, Meta(ge=1, le=500), _means("The actions that one run of a skill's test case may take")
    ] = 20
    skill_run_tokens: Annotated[Count, _means("The tokens that such a run may spend")] = 100_000
    skill_run_s: Annotated[Seconds, _means("The seconds that such a run may take")] = 600
    sync_interval_s: Annotated[
        Seconds, _means("A project that has a team or Hindsight is synced after this many seconds")
    ] = 120
    own_process: Annotated[Actors, _means("The actors that run in a process of their own")] = (
        frozenset()
    )


def settings_file(home: Path) -> Path:
    return home / "config.toml"


def load_settings(home: Path, **instead: str) -> Settings:
    file = settings_file(home)
    content = file.read_bytes() if file.exists() else b""
    try:
        written = msgspec.toml.decode(content.decode("utf-8-sig"), type=dict[str, object])
        settings = msgspec.convert(written | instead, Settings)
        # A line that is added at the end of the file lands in that table, and would do nothing.
        if settings.admin_environment.keys().isdisjoint(Settings.__struct_fields__):
            return settings
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        pass
    from .settings_faults import examine  # Here, because a supervisor has no memory to spare.

    raise HardwonError(examine(content).faults[0].in_words(file))
