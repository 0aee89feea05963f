"""Changes to files of settings, which leave the rest of each file as it was."""

import codecs
import copy
import json
import re
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...actors.files import replace_file
from ...protocol.bridge import Settings
from ...protocol.errors import HardwonError
from . import json_text


class Change(NamedTuple):
    file: Path
    before: bytes | None  # None if there is no such file.
    after: bytes | None


@dataclass
class Draft:
    """The `Files` of a bridge. Nothing is written before `commit`."""

    _files: dict[Path, Change] = field(default_factory=dict[Path, Change])

    @property
    def changes(self) -> list[Change]:
        return [change for change in self._files.values() if change.before != change.after]

    def commit(self) -> None:
        """Removals go last: a host may not start if its settings name a file that is gone."""
        for file, _, after in sorted(self.changes, key=lambda change: change.after is None):
            if after is None:
                file.unlink()
            else:
                replace_file(file, after)

    def read(self, file: Path) -> str:
        with _naming(file):
            return (self._change(file).after or b"").decode("utf-8-sig")

    def write(self, file: Path, text: str | None) -> None:
        change = self._change(file)
        bom = codecs.BOM_UTF8 if (change.before or b"").startswith(codecs.BOM_UTF8) else b""
        after = None if text is None else bom + text.encode(errors="backslashreplace")
        self._files[file] = change._replace(after=after)

    def read_json(self, file: Path, shape: type = dict, strict: bool = False) -> Settings:
        text = self.read(file)
        with _naming(file):
            settings = json_text.read(text, strict)
            msgspec.convert(settings, shape)
        return settings

    def read_toml(self, file: Path) -> Settings:
        settings: Settings = {}
        self.edit_toml(file, settings.update)  # So that it takes just what an edit would.
        return settings

    def edit_json(
        self, file: Path, shape: type, change: Callable[[Settings], None], strict: bool = False
    ) -> None:
        settings = self.read_json(file, shape, strict)
        with _naming(file):
            before = copy.deepcopy(settings)
            change(settings)
            if settings != before:
                self.write(file, json_text.rewrite(self.read(file), settings))

    def edit_toml(self, file: Path, change: Callable[[Settings], None]) -> None:
        import tomlkit  # Here, because few commands edit any.

        text = self.read(file)
        with _naming(file):
            document: Any = tomlkit.parse(text)
            change(document)
            if (edited := document.as_string()) != text:
                self.write(file, re.sub(r"\r?\n", "\r\n", edited) if "\r\n" in text else edited)

    def _change(self, file: Path) -> Change:
        if file not in self._files:
            content = file.read_bytes() if file.exists() else None
            self._files[file] = Change(file, content, content)
        return self._files[file]


@contextmanager
def _naming(file: Path) -> Generator[None]:
    remedy = "It was left as it is. Correct it and try again."
    try:
        yield
    except json.JSONDecodeError as error:
        where = f"{file}, line {error.lineno}, column {error.colno}"
        raise HardwonError(f"{where}: {error.msg}. {remedy}") from None
    except (ValueError, TypeError, RecursionError, msgspec.ValidationError) as error:
        raise HardwonError(f"{file}: {error}. {remedy}") from None
