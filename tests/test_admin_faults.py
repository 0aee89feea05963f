"""The supervisor is killed in a call, or the provider misbehaves: nothing is paid for twice."""

import json
import os
import signal
import sqlite3
from contextlib import closing

import pytest

from . import fake_cli
from .admin_lab import FACT, PREFERENCE, idle, work
from .faults import plant, rows, strikes
from .lab import children, eventually, missing

# It leaves a child and a detached grandchild each time that it is asked.
PROGRAM = """
if not (packet := sys.stdin.read()):
    sys.exit(1)
start_descendants()
with open(NOTES / "asked", "a") as asked:
    asked.write(".")
mode, fact = json.loads((NOTES / "script").read_text())
if mode == "linger":
    earlier = (NOTES / "pids").read_text().partition(str(os.getpid()))[0].split()
    seen = [pid for pid in earlier if not subprocess.run(["kill", "-0", pid], capture_output=True).returncode]
    for command, payload in json.loads((NOTES / "hooks").read_text()):
        seen += subprocess.check_output(command, input=payload, text=True).split()
    (NOTES / f"{os.getpid()}.seen").write_text(" ".join(seen))
    answer('{"candidates": []}')
    hang()
if mode == "hang":
    hang()
while mode == "flood":
    print("x" * 65536)
if mode == "crash":
    os.abort()
if mode.startswith("limit"):
    answer("You've hit your usage limit. It resets at 5pm.", tokens=0)
    sys.exit(int(mode[-1]))
packet, _ = json.JSONDecoder().raw_decode(packet[packet.index("{"):])
candidate = {"case": packet["cases"][0]["id"], "evidence": [1], "kind": "fact", "conclusion": fact}
answer(json.dumps({"candidates": [candidate]}), tokens=300)
"""
USED = 900


class FakeHost:
    def __init__(self, shop):
        self.shop, self.folder = shop, shop.lab.root / "bin"
        fake_cli.install(self.folder, PROGRAM)
        for name in ("asked", "pids"):
            (self.folder / name).touch()
        self.behave("well")
        path = f"{self.folder}{os.pathsep}{os.defpath}"
        shop.cli("admin", "enable", "claude-code", "--publish", "--yes", PATH=path)

    def behave(self, mode, fact=FACT):
        (self.folder / "script").write_text(json.dumps([mode, fact]))

    def asked(self):
        return (self.folder / "asked").stat().st_size

    def review(self):
        """Once nothing more is sent by itself, and no process is left."""
        status = idle(self.shop)
        eventually(lambda: not {*fake_cli.pids(self.folder)} & {*children(None)})
        (review,) = status["reviews"]
        assert not (self.shop.lab.data / "runs").exists()
        return review | {"spent": status["spent"], "waiting": status["waiting"]}


@pytest.fixture
def host(shop):
    return FakeHost(shop)


def endings(review):
    return [call["ending"] for call in review["calls"]]


@pytest.mark.parametrize(
    ("commit", "when", "how", "expected"),
    [
        ("'reserved'", "before", "kill", ["answered"]),
        ("'reserved'", "after", "kill", ["released", "answered"]),
        ("'launching'", "after", "kill", ["unknown"]),
        ("'started'", "after", "kill", ["unknown"]),
        ("'ended'", "before", "kill", ["unknown"]),
        ("'ended'", "after", "kill", ["answered"]),
        ("SET rulings", "before", "kill", ["answered"]),
        ("'started'", "after", "crash", ["unknown"]),
        ("'reserved'", "after", "hang", ["released", "answered"]),
    ],
)
def test_a_fault_at_each_state_of_a_call(shop, host, commit, when, how, expected):
    plant(
        shop, "admin", commit, how, when, commit="packets" if "rulings" in commit else "INTO calls"
    )
    work(shop, PREFERENCE)
    eventually(lambda: strikes(shop))

    review = host.review()
    assert endings(review) == expected and host.asked() <= 1
    if expected == ["unknown"]:
        reserved = review["calls"][0]["reserved"]
        assert (review["state"], review["spent"], shop.status().memories) == ("failed", reserved, 0)
        shop.cli("admin", "run")
        assert endings(host.review()) == ["unknown"]
        shop.cli("admin", "retry")
        review = host.review()
        assert review["spent"] == reserved + USED
    else:
        assert review["spent"] == USED
    assert [ruling["result"] for ruling in review["rulings"]] == ["published"]
    assert shop.status().memories == 1


def test_a_review_is_looked_at_again_if_its_call_was_found_cut_off(shop, host):
    host.behave("crash")
    work(shop, PREFERENCE)
    host.review()
    # As a request finds it that has waited behind a hung reservation.
    with closing(sqlite3.connect(shop.lab.data / "hardwon.db")) as db, db:
        db.execute("UPDATE packets SET state = 'calling'")
    shop.cli("jobs", "run", "review")
    reason = "SELECT reason FROM jobs WHERE kind = 'review' AND due_at < 1e100"
    eventually(lambda: rows(shop, reason) == [("a call was cut off",)])


@pytest.mark.parametrize("mode", ["hang", "flood", "crash"])
def test_a_provider_that_gives_no_answer_keeps_its_reservation(shop, host, mode):
    if mode == "hang":
        shop.lab.stop()
        shop.lab.configure("admin_limit_s = 2")
    host.behave(mode)
    work(shop, PREFERENCE)
    review = host.review()
    (call,) = review["calls"]
    assert (call["ending"], call["usage"], review["spent"]) == ("unknown", None, call["reserved"])
    # On a busy machine that limit may end the program before it has read its packet.
    assert host.asked() in ((0, 1) if mode == "hang" else (1,)) and shop.status().memories == 0


def test_a_provider_that_lies_publishes_nothing(shop, host):
    host.behave("well", "Releases need no tests.")
    work(shop, PREFERENCE)
    assert [ruling["result"] for ruling in host.review()["rulings"]] == ["waits"]
    assert shop.chat().prompt("Do releases need tests?") == ""


@pytest.mark.parametrize("code", [0, 1])
def test_a_usage_limit_leaves_the_packet_queued_until_the_host_recovers(shop, host, code):
    host.behave(f"limit {code}")
    work(shop, PREFERENCE)
    review = host.review()
    assert (review["state"], endings(review), review["spent"]) == ("queued", ["refused"], 0)
    assert "usage limit" in review["waiting"] and shop.status().memories == 0
    host.behave("well")
    shop.cli("admin", "run")
    assert endings(host.review()) == ["refused", "answered"]


@pytest.mark.parametrize("command", [["account-changed"], ["admin", "disable"], ["off"], ["stop"]])
def test_a_running_call_is_ended_and_stays_in_the_ledger(shop, host, command):
    host.behave("hang")
    work(shop, PREFERENCE)
    eventually(host.asked)
    shop.cli(*command)
    review = host.review()
    assert endings(review) == ["unknown"] and review["spent"] == review["calls"][0]["reserved"]


def test_a_kill_of_the_supervisor_leaves_no_descendant_of_a_running_call(shop, host):
    host.behave("hang")
    work(shop, PREFERENCE)
    eventually(host.asked)
    assert len({*fake_cli.pids(host.folder)} & {*children(None)}) >= 2
    os.kill(shop.status().pid, signal.SIGKILL)
    assert endings(host.review()) == ["unknown"]


def test_programs_that_never_exit_are_ended_one_by_one_and_their_hooks_do_nothing(shop):
    shop.learn("pip install pyyaml")
    projects, chat = [shop.lab.project(name) for name in ("a", "b")], shop.chat()
    failure = {"tool_name": "Bash", "tool_input": {"command": "python app.py"}}
    failure |= {"error": f"Exit code 1\n{missing('yaml')}"}
    hooks = [
        (chat.command(event), json.dumps(chat.fields | {"hook_event_name": event} | failure))
        for event in ("SessionStart", "PostToolUseFailure", "Stop")
    ]
    host, *_ = map(FakeHost, projects)
    (host.folder / "hooks").write_text(json.dumps(hooks))
    host.behave("linger")
    for project in projects:
        work(project, PREFERENCE)
    for project in projects:
        reviews = eventually(lambda project=project: idle(project)["reviews"])
        assert [endings(review) for review in reviews] == [["answered"]]
    # Neither run met a process of the one before, or was handed a card.
    assert [file.read_text() for file in host.folder.glob("*.seen")] == ["", ""]
    assert host.review()["state"] == "reviewed"
    assert (host.asked(), shop.settle().events) == (2, 3)
