"""Put Hardwon's hooks among a host's others, or take them out."""

import re
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...protocol.bridge import Files, Settings
from .registering import through_shell

CLIENT_NAME = "hardwon-hook"
_OURS = re.compile(rf" -I -S .*/{CLIENT_NAME}\.[\w-]+\.pyc\b", re.DOTALL)


class Hook(NamedTuple):
    event: str
    position: tuple[int, int]  # Of its group, and in that.
    matcher: str
    handler: Settings


class _Group(msgspec.Struct):
    hooks: list[Settings] = []


class _WithHooks(msgspec.Struct):
    hooks: dict[str, list[_Group]] = {}


def group_of(handler: Settings, matcher: str) -> Settings:
    return {"matcher": matcher, "hooks": [handler]} if matcher else {"hooks": [handler]}


def set_our_hooks(files: Files, file: Path, ours: dict[str, list[Settings]]) -> None:
    """Make `ours`, the groups for each event, our only hooks."""
    files.edit_json(file, _WithHooks, lambda settings: _set(settings, ours))


def our_hooks(files: Files, file: Path) -> list[Hook]:
    settings = files.read_json(file, _WithHooks)
    return [
        Hook(event, (group_at, handler_at), group.get("matcher", ""), handler)
        for event, groups in settings.get("hooks", {}).items()
        for group_at, group in enumerate(groups)
        for handler_at, handler in enumerate(group.get("hooks", []))
        if _is_ours(handler)
    ]


def first_of_ours(files: Files, file: Path) -> list[str]:
    hooks = our_hooks(files, file)
    return through_shell(hooks[0].handler["command"]) if hooks else []


def _is_ours(handler: Settings) -> bool:
    return bool(_OURS.search(str(handler.get("command"))))


def _set(settings: Settings, ours: dict[str, list[Settings]]) -> None:
    old: dict[str, list[Settings]] = settings.get("hooks", {})
    new = {event: _with(old.get(event, []), ours.get(event, [])) for event in old | ours}
    new = {event: groups for event, groups in new.items() if groups or old.get(event) == []}
    if new:
        settings["hooks"] = new
    elif old:
        del settings["hooks"]


def _with(groups: list[Settings], ours: list[Settings]) -> list[Settings]:
    """Our groups stay where they are, because Codex keeps its trust in a hook by position."""
    kept: list[Settings] = []
    for group in groups:
        handlers: list[Settings] = group.get("hooks", [])
        theirs = [each for each in handlers if not _is_ours(each)]
        if theirs == handlers:
            kept.append(group)
        elif theirs:
            kept.append(group | {"hooks": theirs})
        else:
            kept, ours = kept + ours[:1], ours[1:]
    return kept + ours
