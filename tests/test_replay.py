"""Old transcripts take the way of hooks' events, count once, and leave the present alone."""

import json
import os
import sqlite3
import time
import tracemalloc
from contextlib import closing

import pytest
from msgspec import msgpack

from hardwon.bridges.hosts import HOSTS
from hardwon.bridges.transcripts.reading import LONGEST_RECORD
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.messages import Hook
from hardwon.protocol.past import Reading

from .faults import rows
from .lab import eventually, ids, missing
from .stories import PAYLOADS, moved, place, story_of, told_by
from .transcripts import ClaudeLog, CodexLog, absorb

DAY = 86_400


def old(shop, days=1.0, log=ClaudeLog, **more):
    return log(shop.lab.home, more.pop("cwd", shop.path), time.time() - days * DAY, **more)


@pytest.mark.parametrize("log", [ClaudeLog, CodexLog])
def test_an_old_fix_is_learned_once_and_shown_from_then_on(shop, log):
    past = old(shop, log=log)
    past.prompt("Get the app to start.")
    past.think("A zebrafinch of a thought.")
    past.fixes("python app.py", missing("yaml"), "pip install pyyaml")
    past.stop("It starts now, with PyYAML installed.")
    with shop.tail() as feed:
        assert absorb(shop) == (6, 0, 0, 0)
        assert absorb(shop) == (0, 6, 0, 0)
        shop.chat().passes("make last")
        eventually(lambda: "make last" in str(feed()))
        assert "yaml" not in str(feed())
    assert shop.status().cards == 0
    assert rows(shop, "SELECT DISTINCT body ->> 'batch' FROM events WHERE absorbed") == [
        ("b_test",)
    ]
    assert "worked 1 of 1" in shop.meet()
    assert shop.lab.files_holding("zebrafinch") == []


def recorded(host, number, shop):
    """The hooks of a recorded conversation, with its transcript in place."""
    home = shop.lab.home
    hooks = story_of(host).conversations(shop.path, home)[number]
    if host == "gemini-cli":
        place(PAYLOADS / host / "transcript.jsonl", hooks[0][1]["transcript_path"], shop.path, home)
        (home / ".gemini/tmp/shop/.project_root").write_text(str(shop.path))
    elif host == "dsh":
        file = home / ".dsh/sessions/shop/s/session.v3.jsonl"
        place(PAYLOADS / host / "transcript.v3.jsonl", file, shop.path, home)
        session = json.loads(file.read_text().partition("\n")[0])["id"]
        hooks = [(event, payload | {"session": session}) for event, payload in hooks]
    elif host == "opencode":
        (file := home / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
        with closing(sqlite3.connect(file)) as db:
            db.executescript(
                moved(PAYLOADS / f"{host}/v{number + 1}/transcript.sql", shop.path, home)
            )
    elif host == "antigravity":
        hooks = [hook for each in story_of(host).conversations(shop.path, home) for hook in each]
    return hooks


def spool(shop, host, hooks, at):
    """As the client does, which alone lets a hook be of an earlier time."""
    (folder := shop.lab.data / "spool").mkdir(exist_ok=True)
    for number, (event, payload) in enumerate(hooks):
        stamp = {"id": os.urandom(8).hex(), "at_ms": int(at * 1000) + number, "deadline_ms": 0}
        hook = Hook(host=host, event=event, payload=json.dumps(payload).encode(), **stamp)
        (folder / "next.new").write_bytes(msgpack.encode(hook))
        (folder / "next.new").rename(folder / f"{hook.at_ms}-{hook.id}.0")


@pytest.mark.parametrize(
    ("host", "number", "model"),
    [
        ("claude-code", 0, "claude-opus-5-6"),
        ("codex", 0, "gpt-6.3-astra"),
        ("gemini-cli", 0, "gemini-3.1-pro-preview-customtools"),
        ("antigravity", 0, "gemini-3.8-flash-high"),
        ("dsh", 0, "mock/m"),
        ("opencode", 0, "mock/m"),
        ("opencode", 1, "mock/m"),
    ],
)
def test_what_hooks_reported_is_neither_counted_again_nor_contradicted(shop, host, number, model):
    hooks = recorded(host, number, shop)
    told = told_by(HOSTS[host], shop.path)
    assert model in {each.model for each in told if each.activity.kind == "stop"}
    is_end = [event == "SessionEnd" for event, _ in hooks]
    spool(shop, host, [h for h, end in zip(hooks, is_end, strict=True) if not end], told[0].at)
    spool(shop, host, [h for h, end in zip(hooks, is_end, strict=True) if end], told[-1].at + 1)
    before = shop.settle()
    assert absorb(shop) == (0, len(told), 0, 0)
    assert shop.status() == before and before.memories == 1
    assert rows(shop, "SELECT * FROM events WHERE conflicted") == []


def test_a_transcript_adds_what_came_before_the_hooks_and_after_their_end(shop):
    past = old(shop, pace=0.0001)
    past.prompt("Tidy up.")
    past.ran("make before", call="toolu_that_both_of_them_tell")
    assert absorb(shop) == (3, 0, 0, 0)
    past.ran("make grown")

    chat = shop.chat(session_id=past.session)
    chat.start()
    chat.fails("make before", "It is told otherwise.", call="toolu_that_both_of_them_tell")
    chat.passes("make during")
    past.at = time.time()
    past.ran("make during")  # Under another id.
    past.subagent("a1").edit("a.py", "1", "2")
    time.sleep(0.01)
    chat.send("SessionEnd", reason="other")
    past.at = time.time()
    past.ran("make after")

    assert absorb(shop) == (2, 6, 0, 0)
    select = "SELECT body ->> '$.activity.command', conflicted FROM events WHERE kind = 'command'"
    assert rows(shop, f"{select} ORDER BY at") == [
        (f"make {when}", 0) for when in ("before", "grown", "during", "after")
    ]


def test_a_subagents_step_is_learned_in_its_place(shop):
    past = old(shop)
    past.ran("python app.py", missing("yaml"), 1)
    (helper := past.subagent("a1")).ran("pip install pyyaml")
    past.at = helper.at
    past.ran("python app.py")
    absorb(shop)
    assert "pip install pyyaml" in shop.meet()


def fork(log):
    copy = log.file.with_name("fork.jsonl")
    copy.write_text(log.file.read_text().replace(log.session, "fork"))


def test_old_events_teach_and_count_once_through_their_expiry_and_a_fork(shop):
    past = old(shop, days=400)
    past.prompt("Get the app to start.")
    past.ran("make seed", "Error: QUEUE_URL is not set", 1)
    past.fixes("python app.py", missing("yaml"), "pip install pyyaml")
    assert absorb(shop) == (6, 0, 0, 0)

    def expire(days_since):
        shop.lab.stop()
        with closing(sqlite3.connect(shop.lab.data / "hardwon.db")) as db, db:
            db.execute("UPDATE events SET absorbed = absorbed - ?", (days_since * DAY,))
            db.execute("DELETE FROM cursors WHERE consumer = 'retention'")
        shop.status()
        eventually(lambda: rows(shop, "SELECT 1 FROM cursors WHERE consumer = 'retention'"))
        return shop.status().events, len(rows(shop, "SELECT * FROM cases"))

    assert expire(80) == (6, 2) and expire(20) == (4, 0)
    fork(past)
    assert absorb(shop) == (0, 12, 0, 0)
    assert rows(shop, "SELECT count(DISTINCT conversation) FROM sightings") == [(1,)]
    assert "worked 1 of 1" in shop.meet()


def test_only_this_projects_events_are_kept_and_as_a_hooks_would_be(shop):
    shop.lab.configure('ignore_commands = ["vault"]\nignore_paths = ["hr"]')
    nested = shop.lab.project("shop/vendor/lib")
    past = old(shop)
    past.prompt("Go on. <private>quokka</private>")
    past.ran("DB_PASSWORD=quokka91x make db")
    past.ran("vault read quokka")
    past.edit("hr/pay.txt", "1", "quokka")
    past.cwd = nested.path
    past.ran("make quokka")
    past.cwd = shop.lab.home  # Outside git it is still the project that it began in.
    past.ran("make elsewhere")
    old(shop, cwd=nested.path).ran("make quokka")
    assert absorb(shop) == (4, 0, 5, 0)
    assert shop.lab.files_holding("quokka") == [] and nested.status().events == 0


def test_what_happened_while_it_was_off_stays_out(shop):
    past = old(shop, pace=0)
    past.ran("make before")
    shop.cli("off")
    past.at = time.time()
    past.ran("make quokka")
    with pytest.raises(HardwonError, match="hardwon on"):
        absorb(shop)
    shop.cli("on")
    past.at = time.time()
    past.ran("make after")
    assert absorb(shop) == (3, 0, 1, 0)
    assert shop.lab.files_holding("quokka") == []


def test_what_was_forgotten_comes_back_through_no_transcript(shop):
    past = old(shop)
    past.fixes("python app.py", missing("yaml"), "pip install zebrafinch")
    absorb(shop)
    note = shop.remember("The staging box is called quokka in the inventory.")
    for id_ in (note, *ids(shop.meet())):
        shop.cli("forget", id_, "--yes")
    fork(past)
    unread = old(shop, log=CodexLog)
    unread.prompt("Mind you:\nthe STAGING box is called Quokka in the inventory! Deploy there.")
    unread.fixes("python app.py", missing("yaml"), "pip install zebrafinch")
    unread.stop("The staging box has the new build.")
    assert absorb(shop)[0] == 3  # Its start, its pass and its answer.
    assert shop.lab.files_holding("quokka") == shop.lab.files_holding("zebrafinch") == []
    assert shop.meet() == ""


def test_old_events_leave_the_task_the_context_and_the_start_card_alone(shop):
    shop.cli("task", "set", "Add coupons.")
    shop.cli("guard", "enforce")
    shop.cli("guard", "approve")
    shop.learn("pip install pyyaml")
    past = old(shop, days=0, pace=0)
    past.prompt("Mend the build.")
    past.ran("make build", "Error: the build is broken", 2)
    past.prompt("[Request interrupted by user]")
    past.write(past.like('"compact_boundary"') | {"sessionId": past.session, "cwd": str(shop.path)})
    chat = shop.chat(session_id=past.session)
    chat.start()
    assert "pyyaml" in chat.fails("python tools/sync.py", missing("yaml"))
    unfinished = old(shop, days=0, pace=0)
    unfinished.prompt("Mend the tests.")
    unfinished.ran("make test", "Error: the tests are broken", 2)

    assert absorb(shop)[0] == 7
    assert shop.cli("task")["status"] == "active"
    assert chat.asks("Write", file_path="a.py", content="x") == ""
    assert "pyyaml" not in chat.fails("python tools/sync.py", missing("yaml"))
    assert "make test" not in shop.chat().start()


def test_old_orders_however_many_overrule_no_newer_one(shop):
    shop.chat().prompt("Always install frontend dependencies with pnpm.")
    shop.settle()
    past = old(shop)
    past.prompt("Always install frontend dependencies with yarn.")
    for number in range(210):
        past.prompt(f"Never rename the column col_{number}.")
    absorb(shop)
    card = shop.chat().prompt("Install the frontend dependencies.")
    assert "pnpm" in card and "yarn" not in card


def test_a_record_too_long_to_hold_is_skipped_and_counted(lab):
    past = ClaudeLog(lab.home, lab.root, time.time())
    past.prompt("Before.")
    with past.file.open("a") as file:
        file.writelines(["x" * LONGEST_RECORD] * 6 + ['\n{"cut": "of\n'])
    past.prompt("After.")
    (transcript,), reading = HOSTS[past.host].transcripts(lab.root), Reading()
    tracemalloc.start()
    _, *seen = HOSTS[past.host].read_transcript(transcript, lab.root, reading)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [each.activity.text for each in seen] == ["Before.", "After."]
    assert reading == Reading(bytes_read=transcript.size, unreadable=2)
    assert peak < 3 * LONGEST_RECORD


def test_one_json_object_of_any_size_is_read_message_by_message(lab):
    whole = json.loads((PAYLOADS / "gemini-cli/transcript-0.36.0.json").read_text())
    said = {"type": "user", "timestamp": whole["startTime"], "content": "x" * 2**20}
    whole["messages"] = [said | {"id": str(number)} for number in range(12)]
    (chats := lab.home / ".gemini/tmp/shop/chats").mkdir(parents=True)
    (chats / "session.json").write_text(json.dumps(whole, indent=2))
    chats.with_name(".project_root").write_text(str(lab.root))
    assert len(told_by(HOSTS["gemini-cli"], lab.root)) == 13
