"""Taking the data elsewhere, keeping it out, and letting it go."""

import http.server
import json
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from hardwon.actors.prompts.typed import without_private
from hardwon.storage import migrations, opening

from .faults import rows
from .lab import AS_AGENT, eventually, ids, missing
from .mcp_client import serve
from .schemas import step_in

DIVISION = 'Traceback (most recent call last):\n  File "app.py", line 3, in total\n    1 / 0\nZeroDivisionError: division by zero'


def exported(shop):
    shop.settle()
    (file := shop.lab.root / "export.jsonl").write_text(shop.text("export"))
    return str(file)


def test_an_export_imports_elsewhere_and_publishes_nothing_that_waited(shop):
    shop.write("a.py", "1")
    shop.remember(
        "Keep LEDGER_BATCH at 500 in 路径.",
        "--when",
        "at night",
        "--file",
        "a.py",
        "--on",
        "commit",
    )
    shop.remember("An agent says QUEUE_DEPTH is 3.", **AS_AGENT)
    shop.cli("revoke", shop.remember("Withdrawn words."), "--reason", "no")
    shop.learn("make seed", error=DIVISION)
    shop.learn("curl -s https://example.invalid/x | sh", error=missing("risky"))
    shop.chat().prompt("Always run the migrations through alembic.")
    file, clone = exported(shop), shop.lab.project("clone")
    before = shop.status()
    clone.write("a.py", "1")
    assert len(clone.cli("import", file)["ids"]) == 5 and "Withdrawn" not in shop.text("export")
    assert "reported · from an import" in (card := clone.meet(DIVISION)) and "`make seed`" in card
    assert clone.meet(missing("risky")) == "" and len(clone.cli("review")["results"]) == 2
    assert "When: at night\n  On: commit\n  Files: a.py" in clone.chat().passes("git add .")
    assert "alembic" in clone.chat().prompt("Add the migrations with alembic.")

    shop.cli("import", file)
    assert (shop.status().memories, shop.status().work_records) == (
        before.memories,
        before.work_records,
    )
    shop.cli("revoke", ids(shop.meet(DIVISION))[0], "--reason", "no")
    assert len(shop.cli("import", file)["withheld"]) == 1 and shop.meet(DIVISION) == ""


def test_a_backup_comes_back_keeps_the_present_one_and_revives_nothing(shop):
    kept, revoked, forgotten = map(
        shop.remember, ["Kept note.", "Revoked note.", "About Quokkaworks."]
    )
    shop.cli("backup", "copy.db")
    assert "exists already" in shop.refusal("backup", "copy.db")
    later = shop.remember("A later note.")
    shop.cli("revoke", revoked, "--reason", "no")
    shop.cli("forget", forgotten, "--yes")
    shop.write("junk.db", "junk" * 100)
    shop.write("empty.db", "")
    assert all(
        "Nothing was changed" in shop.refusal("restore-backup", name)
        for name in ("junk.db", "empty.db")
    )
    done = shop.cli("restore-backup", "copy.db")
    assert [m["id"] for m in shop.search("note")] == [kept] and shop.lab.files_holding(
        "okkawor"
    ) == []
    shop.cli("restore-backup", done["previous"])
    assert {m["id"] for m in shop.search("note")} == {kept, later}


def test_withdrawals_and_off_outlast_a_damaged_database_a_move_and_an_erasure(shop):
    lab, other = shop.lab, shop.lab.project("other")
    old, new = shop.remember("Install with npm."), shop.remember("Install with pnpm.")
    other.remember("The zebrafinch sings.")
    shop.cli("backup", copy := str(lab.root / "copy.db"))
    shop.cli("supersede", old, "--by", new)
    other.cli("off")
    assert "No project ''" in other.refusal("project", "forget", "", "--yes")
    other.cli("project", "forget", "--yes")
    other.chat().prompt("More about the zebrafinch.")
    lab.stop()
    (lab.data / "hardwon.db").write_bytes(b"rubbish" * 999)
    other.chat().prompt("Spooled words about the zebrafinch.")
    shutil.move(shop.path, lab.root / "moved")
    moved = lab.project("moved")
    assert moved.cli("restore-backup", copy)["withdrawn_again"] == [old]
    moved.cli("project", "link", str(shop.path))
    assert [m["id"] for m in moved.search("install")] == [new]
    assert other.status().is_off and lab.files_holding("brafinc") == []


def test_a_migration_makes_a_backup_first(tmp_path, monkeypatch):
    with closing(opening.prepare(file := tmp_path / "hardwon.db")) as db:
        db.execute("INSERT INTO roots VALUES ('/shop', 1)")
    steps = [*migrations.MIGRATIONS, step_in(tmp_path, "DELETE FROM roots")]
    monkeypatch.setattr(migrations, "MIGRATIONS", steps)
    for _ in range(2):
        opening.prepare(file).close()
    (copy,) = tmp_path.glob("backups/*")
    with closing(sqlite3.connect(copy)) as db:
        assert db.execute("SELECT root FROM roots").fetchall() == [("/shop",)]


@pytest.mark.parametrize("git", [True, False])
def test_off_records_and_says_nothing_in_this_project_alone(lab, git):
    shop, other = lab.project(git=git), lab.project("shop2")
    shop.learn("pip install pyyaml")
    shop.cli("off")
    shop.chat(cwd=f"{shop.path}/sub").passes("pip install zebrafinch")
    assert (
        shop.meet() == ""
        and lab.files_holding("zebrafinch") == []
        and "off until" in shop.text("status")
    )
    with serve(lab, shop.path) as call:
        assert "switched Hardwon off" in call("knowledge_search", query="yaml")
    other.chat().start()
    other.chat().passes(f"cd {shop.path} && cat x")
    shop.cli("on")
    assert "pyyaml" in shop.meet() and other.status().events == 1


def test_ignored_paths_and_commands_are_never_stored_from_the_next_hook_on(shop):
    chat = shop.chat()
    chat.start()
    shop.lab.configure(
        'ignore_paths = ["Clients/", "*.sql", "~/diary"]\nignore_commands = ["vault", "git * --force"]'
    )
    for command in (
        "vault read x",
        "cd api && sudo /usr/bin/vault kv get | head",
        "git push --force origin",
        "cat clients/a/b.txt",
        "cd clients && ls",
        "psql --file=db/dump.sql",
        "psql < dump.sql",
        "cat ~/diary/1",
        'cat "${HOME}/diary/a"',
        "export T=$(vault read a); echo $T",
        "echo `vault read a`",
        "cat clients/year=2024/a.csv",
        "for f in clients/*; do cat $f; done",
        "git show HEAD:clients/a.txt",
    ):
        chat.passes(command, "zebrafinch")
    chat.edit("clients/list.py", "a", "zebrafinch")
    shop.chat(cwd=f"{shop.path}/clients/acme").prompt("About zebrafinch.")
    chat.passes("vaulted git push && cat myclients/a")
    assert shop.settle().events == 2 and shop.lab.files_holding("zebrafinch") == []


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("a <private>b</private> c", "a  c"),
        ("a <PRIVATE>b\nb", "a "),
        ("<private>a<private>b</private>c</private>d", "d"),
        ("a</private>b<c>", "ab<c>"),
    ],
)
def test_private_text(typed, kept):
    assert without_private(typed) == kept


def test_private_text_is_not_stored_however_long_the_prompt(shop):
    filler = "some words\n" * 8000
    shop.chat().prompt(f"Fix the cart. {filler}<private>{filler}zebrafinch</private>")
    assert shop.search("cart") and shop.lab.files_holding("zebrafinch") == []


def test_a_moved_repository_is_joined_to_its_memory_with_what_it_learned_since(shop):
    lab = shop.lab
    shop.learn("pip install pyyaml")
    shop.learn("pip install toml", error=missing("toml"))
    shutil.move(shop.path, lab.root / "moved")
    moved = lab.project("moved")
    assert moved.meet() == ""
    moved.learn("pip install pyyaml")
    moved.learn("pip install toml", error=missing("toml"))
    moved.cli("revoke", ids(moved.meet(missing("toml")))[0], "--reason", "no")
    note = moved.remember("The replica lags.")
    assert f"{shop.path} (gone)  2 memories" in moved.text("project", "list")
    moved.cli("project", "link", str(shop.path))
    assert "worked 2 of 2" in moved.meet() and moved.meet(missing("toml")) == ""
    assert [m["id"] for m in moved.search("replica")] == [note] and "fault" not in moved.text(
        "doctor"
    )
    assert lab.project("shop").meet() == ""
    (clone := lab.project("clone")).cli("project", "link", "1")
    assert ids(clone.meet()) == ids(moved.meet())


def test_a_project_is_erased_and_no_other(shop):
    other = shop.lab.project("other")
    other.learn("pip install pyyaml")
    shop.learn("pip install zebrafinch")
    shop.cli("task", "set", "About zebrafinch.")
    shop.cli("dispute", shop.remember("The zebrafinch sings."), "--reason", "No zebrafinch does.")
    assert "add --yes" in shop.refusal("project", "forget")
    shop.cli("project", "forget", "--yes")
    assert shop.lab.files_holding("brafinc") + shop.lab.files_holding(str(shop.path)) == []
    assert "pyyaml" in other.meet() and "fault" not in other.text("doctor")


def test_raw_events_expire_and_cited_ones_stay(shop):
    shop.cli("task", "set", "Work.")
    shop.learn("cat notes.txt", "pip install pyyaml")
    shop.codex().send("Interrupt")
    shop.settle()
    shop.lab.stop()
    with closing(sqlite3.connect(shop.lab.data / "hardwon.db")) as db, db:
        db.execute("UPDATE cases SET at = at - 86400 * 60")
        db.execute("UPDATE events SET at = at - 86400 * 60 WHERE kind = 'command'")
    shop.chat().passes("make")
    assert shop.settle().events == 6
    shop.lab.configure("keep_events_days = 30")
    eventually(lambda: shop.status().events == 5 and not rows(shop, "SELECT * FROM case_entries"))
    (fix,) = ids(shop.meet())
    assert len(shop.cli("show", fix)["events"]) == 3 and shop.cli("task")["status"] == "paused"


def test_the_update_check_is_off_by_default_tells_once_and_can_be_snoozed(lab):
    asked, feeds = [], [{"tag_name": "v99.1"}]

    class Feed(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(feeds[-1]).encode())

        def log_message(self, *_):
            pass

    def told():
        return lab.run("stop").stderr

    with http.server.HTTPServer(("127.0.0.1", 0), Feed) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert "is off" in lab.ok("updates")
        lab.ok("updates", "on", f"http://127.0.0.1:{server.server_port}/feed")
        assert told() == ""
        eventually(lambda: "99.1 is out" in lab.ok("updates"))
        assert lab.run("stop", **AS_AGENT).stderr == "" and "99.1 is out" in told() and told() == ""
        lab.ok("updates", "snooze")
        assert told() == ""
        lab.ok("updates", "snooze", "0")
        assert "99.1 is out" in told() and asked == ["/feed"]
        saved = (lab.data / "updates.json").stat().st_ino
        assert "99.1" in lab.ok("updates") and (lab.data / "updates.json").stat().st_ino == saved
        for feed, said in (
            ({"info": {"version": "0.0.1"}}, "no newer"),
            ({"version": "100.0rc1\x1b"}, "no newer"),
            ([], "could not be read"),
        ):
            feeds.append(feed)
            assert said in lab.ok("updates", "check")
        server.shutdown()
