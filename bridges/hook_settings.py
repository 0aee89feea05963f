"""Put Hardwon's hooks into a host's JSON settings, or take them out, and leave the rest alone."""

import codecs
import json
import re
from pathlib import Path
from typing import Any

import msgspec

from ..protocol.errors import HardwonError
from .files import replace_file

Json = dict[str, Any]

CLIENT_NAME = "hardwon-hook"
_OURS = re.compile(rf" -I -S .*/{CLIENT_NAME}\.[\w-]+\.pyc\b", re.DOTALL)


class _Group(msgspec.Struct):
    hooks: list[Json] = []


class _Settings(msgspec.Struct):
    hooks: dict[str, list[_Group]] = {}


def set_our_hooks(file: Path, ours: dict[str, Json]) -> bool:
    """Make `ours`, a group for each event, our only hooks. Returns whether the file changed."""
    before = file.read_bytes() if file.exists() else b""
    text, settings = _parse(file, before)
    old: dict[str, list[Json]] = settings.get("hooks", {})
    new = {event: _with(old.get(event, []), ours.get(event)) for event in old | ours}
    new = {event: groups for event, groups in new.items() if groups or old.get(event) == []}
    if new == old:
        return False
    settings["hooks"] = new
    if not new:
        del settings["hooks"]
    bom = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
    replace_file(file, bom + _laid_out_like(text, settings).encode(errors="backslashreplace"))
    return True


def _parse(file: Path, content: bytes) -> tuple[str, Json]:
    remedy = "It was left as it is. Correct it and try again."
    try:
        text = content.decode("utf-8-sig")
        settings = json.loads(text if text.strip() else "{}")
        msgspec.convert(settings, _Settings)
    except json.JSONDecodeError as error:
        where = f"{file}, line {error.lineno}, column {error.colno}"
        raise HardwonError(f"{where}: {error.msg}. {remedy}") from None
    except (UnicodeError, RecursionError, msgspec.ValidationError) as error:
        raise HardwonError(f"{file}: {error}. {remedy}") from None
    return text, settings


def _with(groups: list[Json], ours: Json | None) -> list[Json]:
    """Our group stays where it is, because Codex keeps its trust in a hook by position."""
    kept: list[Json] = []
    for group in groups:
        handlers: list[Json] = group.get("hooks", [])
        theirs = [each for each in handlers if not _OURS.search(str(each.get("command")))]
        if theirs == handlers:
            kept.append(group)
        elif theirs:
            kept.append(group | {"hooks": theirs})
        elif ours:
            kept.append(ours)
            ours = None
    return [*kept, ours] if ours else kept


def _laid_out_like(original: str, settings: Json) -> str:
    indent = re.search(r'\n([ \t]+)"', original)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    text += "\n" if original.endswith("\n") or not original else ""
    return text.replace("\n", "\r\n") if "\r\n" in original else text
