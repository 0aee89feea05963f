"""Reading and changing `config.toml`, with no supervisor, and even if the file has a fault."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from msgspec import inspect

from ..bridges.settings.files import Draft
from ..protocol.errors import HardwonError
from ..protocol.settings import settings_file
from ..protocol.settings_faults import Examined, examine
from ..protocol.settings_guide import SETTINGS, VARIABLES

MASK = "********"


def read(home: Path) -> Examined:
    file = settings_file(home)
    return examine(file.read_bytes() if file.exists() else b"")


def in_force(found: Examined) -> dict[str, Any]:
    """Each setting's value, with the variables masked. None where it cannot be told."""
    if found.written is None:
        return dict.fromkeys(SETTINGS)
    faulty = {fault.key for fault in found.faults}
    values = {
        key: None if key in faulty else found.written.get(key, setting.default)
        for key, setting in SETTINGS.items()
    }
    if variables := values[VARIABLES]:
        values[VARIABLES] = dict.fromkeys(cast("dict[str, object]", variables), MASK)
    return values


def value_from(key: str, words: list[str]) -> object:
    """What a user's words mean for a setting. Raises HardwonError if it takes no such value."""
    setting = SETTINGS[key]
    words = [word.strip().lower() if setting.choices else word for word in words]
    value: object = " ".join(words)
    if isinstance(setting.form, inspect.CollectionType):
        value = words
        if len(words) == 1 and re.match(r"""\s*\[\s*["'\]]""", words[0]):  # As `get` prints it.
            value = _as_toml(words[0])
    elif isinstance(setting.form, inspect.IntType | inspect.FloatType):
        value = _as_toml(" ".join(words))
    if not setting.takes(value):
        raise HardwonError(f"`{key}` must be {setting.limits}. Nothing was changed.")
    return value


def _as_toml(text: str) -> object:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(f"value = {text}")["value"]
    return None


def change(home: Path, key: str, value: object | None) -> None:
    """None takes the key out. Comments, order and all other keys stay, right or wrong."""
    file, draft = settings_file(home), Draft()
    _make_readable(draft, file, key, read(home))
    table, _, name = key.partition(".") if key.startswith(f"{VARIABLES}.") else ("", "", key)
    if value is not None and not table:
        _make_room(draft, file, key)

    def edit(document: dict[str, Any]) -> None:
        if table and value is not None and not isinstance(document.get(table), dict):
            document[table] = {}
        holder: Any = document.get(table) if table else document
        if value is not None:
            holder[name] = value
        elif isinstance(holder, dict) and name in holder:
            del holder[name]

    draft.edit_toml(file, edit)
    after = examine(draft.read(file).encode())
    for fault in after.faults:
        if after.written is None or fault.key == key:
            raise HardwonError(f"Nothing was changed, as that would leave {fault.in_words(file)}")
    draft.commit()


def _make_readable(draft: Draft, file: Path, key: str, found: Examined) -> None:
    """A line that is not TOML may go if it is that of the very setting which is being changed."""
    if found.written is not None:
        return
    (fault,) = found.faults
    if fault.key == key != VARIABLES:
        lines = draft.read(file).split("\n")
        for instead in ([f"{key} = 0"], []):  # It may be the second line for that key.
            text = "\n".join([*lines[: fault.line - 1], *instead, *lines[fault.line :]])
            if examine(text.encode()).written is not None:
                draft.write(file, text)
                return
    raise HardwonError(fault.in_words(file))


def _make_room(draft: Draft, file: Path, key: str) -> None:
    """tomlkit would put a new key between the first table and the comment above it."""
    text = draft.read(file)
    table = re.search(r"(?m)^(?:[ \t]*\r?\n)?(?:[ \t]*#.*\n)*[ \t]*\[", text)
    if table and key not in tomllib.loads(text):
        draft.write(file, f"{text[: table.start()]}{key} = 0\n{text[table.start() :]}")
