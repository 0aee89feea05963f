"""The files that people write. Each is read, or refused by its name."""

import json

import msgspec
import pytest
from hypothesis import note

from hardwon.console.client import Client
from hardwon.console.health.check_up import examine
from hardwon.console.note_files import read_notes
from hardwon.console.skills.case_files import read_cases
from hardwon.console.skills.written import read_skill
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.notes import AddNotes, NotesAdded
from hardwon.protocol.settings import load_settings

from ..lab import missing
from . import NUMBERS, TEXTS, fuzz, spoil_bytes, spoil_lines, spoil_text, time_limit
from .supervisor import assert_unharmed

pytestmark = time_limit

NOTES = [
    {"key": "a", "title": "YAML", "text": "Install it.", "error": missing("yaml"), "command": "make"},
    {"key": 7, "text": "缓存失效", "conditions": "node >= 20", "on": "git push", "kind": "order"},
    {"key": "c", "text": "Routes.", "files": {"app.py": "0" * 64}, "waits": True, "words": "a, b"},
]  # fmt: skip
SETTINGS = """\
# Mine.
idle_exit_s = 60.5
pack_characters = 2400
ignore_paths = ["secrets/", '*.pem']
semantic = "off"
own_process = ["guard"]

[admin_environment]
KEY = "made-up"
"""
CASES = """\
[[case]]
name = "one"
prompt = '''Make the tests pass.'''
check = ["pytest", "test -f a"]
folder = "."
protect = ["tests/a.py"]
locked = true

[[case]]
prompt = "发布"
check = "make"
"""
SKILL = """\
---
name: cut-release
description: "Cut a release: tag it."
metadata: &m
  owner: [a, b]
license: >-
  MIT
---
# Steps
1. Tag it.
"""
VALUES = [
    *map(json.dumps, TEXTS + NUMBERS),
    *("inf", "nan", "true", "[]", "[[1]]", "{a = 1}", "2027-01-01", "0x" + "f" * 5_000),
    *("9" * 5_000, "[" * 2_000 + "]" * 2_000, "*m", "!!python/none x", '"\\ud83d"', '"\\UFFFFFFFF"'),
]  # fmt: skip


def spoil_file(rng, text):
    """TOML or YAML, with another value or key in one line, or spoilt anywhere."""
    lines = text.split("\n")
    at = rng.randrange(len(lines))
    key, sign, value = lines[at].partition(" = " if " = " in text else ": ")
    lines[at] = rng.choice(
        [
            key + sign + rng.choice(VALUES),
            key + sign + rng.choice(VALUES),
            rng.choice(VALUES) + sign + value,
            spoil_text(rng, lines[at]),
        ]
    )
    return spoil_bytes(rng, text.encode()) if rng.random() < 0.3 else "\n".join(lines).encode()


def outcome(read, file):
    try:
        return msgspec.msgpack.encode(read(file))
    except HardwonError as error:
        assert file.name.encode() in str(error).encode()
        return str(error)


@pytest.mark.parametrize(
    ("name", "text", "read"),
    [
        ("config.toml", SETTINGS, lambda file: load_settings(file.parent)),
        ("cases.toml", CASES, lambda file: read_cases(file, "m_1")),
        ("SKILL.md", SKILL, read_skill),
    ],
    ids=["settings", "cases", "skill"],
)
def test_a_file_is_read_or_refused(tmp_path, name, text, read):
    (file := tmp_path / name).write_text(text, "utf-8")
    assert read(file)

    @fuzz(100)
    def _(rng):
        file.write_bytes(spoilt := spoil_file(rng, text))
        note(spoilt)
        assert outcome(read, file) == outcome(read, file)


def test_an_import_is_refused_or_stored_once(shop):
    file, client = shop.lab.root / "notes.jsonl", Client(shop.lab.data, str(shop.path))

    def load(file):
        return client.about_project(AddNotes(notes=read_notes(file), file=file.name), NotesAdded)

    @fuzz(80)
    def _(rng):
        file.write_bytes(spoilt := spoil_lines(rng, "\n".join(map(json.dumps, NOTES)).encode()))
        note(spoilt)
        try:
            assert load(file) == load(file)
        except HardwonError as error:
            assert b"hardwon.log" not in str(error).encode()

    shop.chat().prompt("Why does git push fail on the routes in app.py? 缓存失效")
    assert shop.meet() and shop.text("export")
    assert examine(client)  # It looks at each file that a note names.
    assert_unharmed(shop)
