"""Change a file of settings in JSON or TOML, and leave the rest of it as it was."""

import codecs
import copy
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from ..protocol.errors import HardwonError
from .files import replace_file

Settings = dict[str, Any]


def edit_json(file: Path, shape: type, change: Callable[[Settings], None]) -> bool:
    """`shape` is what the file must be for `change` to work. Returns whether it changed."""

    def edit(text: str) -> str:
        settings = json.loads(text if text.strip() else "{}")
        msgspec.convert(settings, shape)
        before = copy.deepcopy(settings)
        change(settings)
        return text if settings == before else _laid_out_like(text, settings)

    return _edit(file, edit)


def read_json(file: Path, shape: type) -> Settings:
    found: Settings = {}
    edit_json(file, shape, found.update)
    return found


def edit_toml(file: Path, change: Callable[[Settings], None]) -> bool:
    import tomlkit  # Here, because the supervisor imports the bridges and never edits.

    def edit(text: str) -> str:
        document: Any = tomlkit.parse(text)
        change(document)
        edited: str = document.as_string()
        return re.sub(r"\r?\n", "\r\n", edited) if "\r\n" in text and edited != text else edited

    return _edit(file, edit)


def _edit(file: Path, edit: Callable[[str], str]) -> bool:
    before = file.read_bytes() if file.exists() else b""
    remedy = "It was left as it is. Correct it and try again."
    try:
        text = before.decode("utf-8-sig")
        edited = edit(text)
    except json.JSONDecodeError as error:
        where = f"{file}, line {error.lineno}, column {error.colno}"
        raise HardwonError(f"{where}: {error.msg}. {remedy}") from None
    except (ValueError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise HardwonError(f"{file}: {error}. {remedy}") from None
    if edited != text:
        bom = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
        replace_file(file, bom + edited.encode(errors="backslashreplace"))
    return edited != text


def _laid_out_like(original: str, settings: Settings) -> str:
    indent = re.search(r'\n([ \t]+)"', original)
    text = json.dumps(
        settings, indent=indent[1] if indent else 2, ensure_ascii=False, allow_nan=False
    )
    text += "\n" if original.endswith("\n") or not original else ""
    return text.replace("\n", "\r\n") if "\r\n" in original else text


def put(settings: Settings, table: str, key: str, value: object) -> None:
    """Set `table.key`. With None remove it, and the table too if that was all it held."""
    if value is None and key in settings.get(table, {}):
        del settings[table][key]
        if table in settings and not settings[table]:
            del settings[table]
    elif value is not None and table not in settings:
        settings[table] = {key: value}
    elif value is not None and settings[table].get(key) != value:
        settings[table][key] = value
