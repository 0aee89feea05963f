"""The command line, as a user meets it."""

import hashlib
import json

import pytest

from .lab import eventually, ids, missing


def test_remember_search_show(shop):
    shop.write("src/export.py", "BATCH = 500\n")
    text = "Set the ledger batch to 500 for the nightly export, or the vendor drops rows silently."
    id_ = shop.cli("remember", text, "--when", "in production", "--file", "src/export.py")["id"]
    assert shop.cli("remember", text, "--when", "in production", "--file", "src/export.py") == {
        "id": id_
    }
    assert [found["id"] for found in shop.search("dropping ledgers")] == [id_]
    shown = shop.cli("show", id_)
    assert (shown["tier"], shown["state"], shown["revision"]) == ("knowledge", "active", 1)
    assert shown["body"]["title"] == "Set the ledger batch to 500 for the nightly export, or the…"
    assert shown["body"]["files"] == {"src/export.py": hashlib.sha256(b"BATCH = 500\n").hexdigest()}
    assert f"  {text}\n  When: in production\n" in shop.lab.ok("show", id_, cwd=shop.path)


def test_show_gives_the_trail_of_a_recovery(shop):
    shop.learn("ls", "pip install pyyaml")
    shown = shop.cli("show", *ids(shop.meet()))
    trail = [event["activity"]["command"] for event in shown["events"]]
    assert trail == ["python app.py", "pip install pyyaml", "python app.py"]
    assert [(s["host"], s["evidence"]) for s in shown["sources"]] == [
        ("claude-code", "tool_success")
    ]
    assert "success    pip install pyyaml" in shop.lab.ok("show", shown["id"], cwd=shop.path)


def test_search_takes_any_text(shop):
    notes = {
        "缓存": "升级pytest后缓存失效",
        "效": "升级pytest后缓存失效",
        "pytest": "升级pytest后缓存失效",
        "キャッシュ": "ビルドキャッシュを削除",
        "src/app.py": "Routes live in src/app.py",
        "pre-commit": "Run pre-commit first",
    }
    stored = shop.load(*({"key": key, "text": text} for key, text in notes.items()))
    for query in notes:
        assert shop.search(query)[0]["id"] == stored[query]
    for query in ("can't", 'a:b "', "NOT", "*", "(", ""):
        assert shop.search(query) == []
    assert len(shop.cli("search", "pytest", "routes", "--limit", "1")["results"]) == 1
    # As the index's own syntax, each of these would fail or find nothing.
    for query in ("can't routes", "nowhere:routes", "NOT routes", "routes NOT live", '"routes'):
        assert [found["id"] for found in shop.search(query)] == [stored["src/app.py"]]


def test_stored_text_cannot_drive_the_terminal(shop):
    id_ = shop.cli("remember", "Clear \x1b[2J\x1b]0;title\x07the \x9bscreen")["id"]
    assert "  Clear the screen\n" in shop.lab.ok("show", id_, cwd=shop.path)


def test_a_file_as_people_save_it_reads_like_a_clean_one(shop):
    notes = [{"key": "a", "title": "One", "text": "First."}, {"key": "7", "text": "Second."}]
    file = shop.lab.root / "saved.jsonl"
    file.write_bytes(
        '\ufeff{"Key": "a", "TITLE": "One", "text": "First.", "other": 1}\r\n\r\n  \r\n'
        '{"key": 7, "title": null, "text": "Second."}'.encode()
    )
    assert shop.cli("import", str(file))["ids"] == shop.load(*notes)
    assert shop.status().memories == 2


def test_a_large_import_goes_in_slices_and_reports_errors_that_state_no_fault(shop):
    notes = [{"key": str(n), "text": f"Note {n}.", "error": missing(f"m{n}")} for n in range(450)]
    stored = shop.load(*notes, {"key": "vague", "text": "Hm.", "error": "Oh dear."})
    assert len(set(stored.values())) == 451 and stored["449"] in shop.meet(missing("m449"))
    assert shop.lab.ok("import", "../notes.jsonl", cwd=shop.path).endswith("a fault: vague\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"key": "b", "text": "cut', "one JSON object"),
        (b'{"key": "b"}', "`text`"),
        (b'{"key": "b", "text": " "}', "no text"),
        (b'{"key": "a", "text": "Other."}', "used twice"),
        (b'{"key": "b", "text": "caf\xe9"}', "not UTF-8"),
        (b'{"key": "b", "text": "' + b"x" * 100_001 + b'"}', "longer than 100,000"),
        (b'{"a":' + b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_nothing_is_imported(shop, line, cause):
    file = shop.lab.root / "bad.jsonl"
    file.write_bytes(b'{"key": "a", "text": "Fine."}\n' + line)
    done = shop.lab.run("import", str(file), cwd=shop.path)
    assert done.returncode == 1 and "bad.jsonl, line 2: " in done.stderr and cause in done.stderr
    assert shop.status().memories == 0


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["show", "m_00000000"], 1),
        (["import", "nowhere.jsonl"], 1),
        (["remember", " "], 1),
        (["remember", "A note.", "--file", "nowhere.py"], 1),
        (["install", "emacs"], 2),
        (["search", "a", "--limit", "0"], 2),
        (["review", "approve"], 2),
        (["nonsense"], 2),
    ],
)
def test_exit_statuses(lab, args, status):
    done = lab.run(*args)
    assert (done.returncode, done.stdout) == (status, "")
    assert status == 2 or (done.stderr.startswith("hardwon: ") and done.stderr.count("\n") == 1)


def test_tail_follows_this_projects_events_memories_and_cards(lab, shop):
    with shop.tail() as feed:
        lab.project("other").chat().passes("make secret-plans")
        shop.learn("pip install pyyaml")
        eventually(lambda: feed()[-1]["kind"] == "memory")
        (id_,) = ids(shop.meet())
        eventually(lambda: feed()[-1]["kind"] == "card")
    items = [item for item in feed() if item["text"] != "start" and item["kind"] != "start"]
    assert [(item["kind"], item.get("outcome") or item["memory"]) for item in items] == [
        *(("event", outcome) for outcome in ("failure", "success", "success")),
        *(("memory", id_), ("event", "failure"), ("card", id_)),
    ]


def test_the_demo_shows_a_real_card_and_leaves_nothing_behind(lab):
    scratch = lab.root / "tmp"
    scratch.mkdir()
    result = json.loads(lab.ok("demo", "--json", TMPDIR=str(scratch)))
    assert "`python tools/stamp.py`" in result["card"] and result["hook_ms"] > 0
    assert [*scratch.iterdir(), *lab.home.iterdir(), *lab.data.iterdir()] == []
