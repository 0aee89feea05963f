"""Each host's record of past conversations, in each of its formats."""

import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from hypothesis import note

from hardwon.bridges.dsh.history import zstd
from hardwon.bridges.hosts import HOSTS
from hardwon.console.history.replay import replay
from hardwon.protocol.messages import Replay, Replayed

from ..stories import PAYLOADS, story_of
from . import NUMBERS, TEXTS, fuzz, spoil_bytes, spoil_json, spoil_lines, spoil_value, time_limit

pytestmark = time_limit

SHOP = Path("/home/dev/shop")  # Where they were recorded. Nothing is looked for in it.
GEMINI = f".gemini/tmp/{hashlib.sha256(bytes(SHOP)).hexdigest()}/chats"
PLACES = {
    "claude-code/transcript.jsonl": ".claude/projects/-home-dev-shop/s.jsonl",
    "codex/transcript.jsonl": ".codex/sessions/2027/01/02/rollout-s.jsonl",
    "codex/transcript-0.110.0.jsonl": ".codex/sessions/2027/01/02/rollout-s.jsonl",
    "gemini-cli/transcript.jsonl": f"{GEMINI}/session-1.jsonl",
    "gemini-cli/transcript-0.36.0.json": f"{GEMINI}/session-1.json",
    "dsh/transcript.v3.jsonl": ".dsh/sessions/shop/s/session.v3.jsonl",
    "dsh/session.v4.jsonl.zstd": ".dsh/sessions/shop/s/session.v4.jsonl.zstd",
}


@pytest.fixture
def read(lab, redactor):
    """All that would be sent to the supervisor of a host's transcripts."""

    def read(host, checkout=SHOP):
        steps = []

        def send(request, _):
            assert msgspec.msgpack.decode(msgspec.msgpack.encode(request), type=Replay) == request
            steps.extend((step.call, step.activity) for step in request.steps)
            return Replayed()

        for transcript in HOSTS[host].transcripts(checkout):
            msgspec.msgpack.encode(transcript)
            *_, last = replay(transcript, checkout, "b_1", send, redactor)
            assert last.bytes_read == transcript.size
        return steps

    return read


def spoil_file(rng, name, whole):
    if rng.random() < 0.1:
        return spoil_bytes(rng, whole)
    if name.endswith(".json"):
        return json.dumps(spoil_value(rng, json.loads(whole)), indent=2).encode()
    if name.endswith(".zstd"):
        return zstd.compress(spoil_lines(rng, zstd.decompress(whole)))
    return spoil_lines(rng, whole)


@pytest.mark.parametrize("name", PLACES)
def test_what_cannot_be_read_of_a_file_is_skipped(lab, read, name):
    host, whole = name.partition("/")[0], (PAYLOADS / name).read_bytes()
    (file := lab.home / PLACES[name]).parent.mkdir(parents=True)
    file.write_bytes(whole)
    assert len(read(host)) > 4

    @fuzz(15)
    def _(rng):
        file.write_bytes(spoilt := spoil_file(rng, name, whole))
        note(spoilt)
        assert read(host) == read(host)


def test_so_it_is_in_antigravity(lab, read):
    story_of("antigravity").conversations(shop := lab.root / "shop", lab.home)
    files = {file: file.read_bytes() for file in lab.home.rglob("*.jsonl")}
    assert len(read("antigravity", shop)) > 8

    @fuzz(15)
    def _(rng):
        for file, whole in files.items():
            file.write_bytes(spoilt := spoil_file(rng, file.name, whole))
            note(spoilt)
        assert read("antigravity", shop) == read("antigravity", shop)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_so_it_is_in_the_database_of_opencode(lab, read, version):
    (file := lab.home / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
    with closing(sqlite3.connect(file)) as db:
        db.executescript((PAYLOADS / "opencode" / version / "transcript.sql").read_text("utf-8"))
        tables = [
            name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
        ]
        cells = [
            (table, column, row, value)
            for table in tables
            for _, column, *_ in db.execute(f"PRAGMA table_info({table})")
            for row, value in db.execute(f'SELECT rowid, "{column}" FROM {table}')
        ]  # fmt: skip
    whole, records = file.read_bytes(), [cell for cell in cells if cell[1] == "data"]
    assert len(read("opencode")) > 4

    @fuzz(15)
    def _(rng):
        file.write_bytes(whole)
        with closing(sqlite3.connect(file, isolation_level=None)) as db:
            db.execute("PRAGMA synchronous = OFF")
            for table, column, row, old in (*rng.sample(records, 2), rng.choice(cells)):
                if column == "data":
                    new, form = spoil_json(rng, json.loads(old)), "CAST(? AS TEXT)"
                else:
                    new, form = rng.choice([*TEXTS, *NUMBERS[:7], 1e308, None, b"\xff"]), "?"
                note((table, column, row, new))
                update = f'UPDATE OR IGNORE {table} SET "{column}" = {form} WHERE rowid = ?'
                db.execute(update, (new, row))
        if rng.random() < 0.1:
            file.write_bytes(spoil_bytes(rng, file.read_bytes()))
        assert read("opencode") == read("opencode")
