"""Put Hardwon's hooks among a host's others, or take them out."""

import re

import msgspec

from .settings_files import Settings

CLIENT_NAME = "hardwon-hook"
_OURS = re.compile(rf" -I -S .*/{CLIENT_NAME}\.[\w-]+\.pyc\b", re.DOTALL)


class _Group(msgspec.Struct):
    hooks: list[Settings] = []


class WithHooks(msgspec.Struct):
    hooks: dict[str, list[_Group]] = {}


def set_our_hooks(settings: Settings, ours: dict[str, Settings]) -> None:
    """Make `ours`, a group for each event, our only hooks."""
    old: dict[str, list[Settings]] = settings.get("hooks", {})
    new = {event: _with(old.get(event, []), ours.get(event)) for event in old | ours}
    new = {event: groups for event, groups in new.items() if groups or old.get(event) == []}
    if new:
        settings["hooks"] = new
    elif old:
        del settings["hooks"]


def has_our_hooks(settings: Settings) -> bool:
    groups: list[Settings] = [
        group for each in settings.get("hooks", {}).values() for group in each
    ]
    return _with(groups, None) != groups


def _with(groups: list[Settings], ours: Settings | None) -> list[Settings]:
    """Our group stays where it is, because Codex keeps its trust in a hook by position."""
    kept: list[Settings] = []
    for group in groups:
        handlers: list[Settings] = group.get("hooks", [])
        theirs = [each for each in handlers if not _OURS.search(str(each.get("command")))]
        if theirs == handlers:
            kept.append(group)
        elif theirs:
            kept.append(group | {"hooks": theirs})
        elif ours:
            kept.append(ours)
            ours = None
    return [*kept, ours] if ours else kept
