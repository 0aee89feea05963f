"""Tasks, and the guard that holds tool calls to them."""

import json
import os
import re
import signal
import subprocess
import time

import pytest

from .faults import plant, rows, strikes
from .lab import eventually
from .mcp_client import serve, serve_for


@pytest.fixture
def guarded(shop):
    """A task for `src`, approved, and enforced."""
    (shop.path / "src").mkdir()
    shop.cli("task", "set", "Add coupons.", "--path", "src")
    shop.cli("guard", "enforce")
    shop.cli("guard", "approve")
    return shop


def write(chat, path="src/a.py", call=None):
    return chat.asks("Write", call, file_path=path, content="x")


def matchers(shop):
    files = shop.lab.settings.values()
    return [json.loads(file.read_text())["hooks"]["PreToolUse"][0].get("matcher") for file in files]


def tasks_of_events(shop):
    return [
        task for (task,) in rows(shop, "SELECT task FROM events WHERE kind = 'command' ORDER BY at")
    ]


def test_a_task_has_a_revision_for_its_contract_and_a_version_for_each_write(shop):
    def task(*args):
        found = shop.cli("task", *args)
        return found["status"], found["revision"], found["version"]

    assert shop.cli("task") == {"id": None} and "no task" in shop.refusal("task", "pause")
    assert task("set", "Add coupons.", "--mode", "Read-Only", "--stop", "tests pass") == (
        "active",
        1,
        1,
    )
    assert task("pause") == task("pause") == ("paused", 1, 2)
    assert task("resume") == ("active", 1, 3)
    assert "at version 3" in shop.refusal("task", "set", "--budget", "9", "--version", "2")
    assert task("set", "--budget", "9", "--version", "3") == ("active", 2, 4)
    assert "Add coupons.\n  Budget: 9 tool calls\n  Stop when: tests pass" in shop.chat().start()
    assert task("cancel") == ("cancelled", 2, 5) and "stays so" in shop.refusal("task", "resume")
    assert shop.chat().start() == "" and task("set", "Another.") == ("active", 1, 1)


def test_each_agent_declares_its_own_task_and_must_name_the_version(shop):
    first, second = shop.chat(), shop.chat()
    assert first.start() == second.start() == ""
    with serve_for(first) as call, serve_for(second) as other:
        assert "No task" in call("task_update")
        assert call("task_update", goal="Add coupons.") == call("task_update", goal="Add coupons.")
        assert "version 1" in other(
            "task_update", goal="Fix taxes.", paths=["tax"], actions=["read"]
        )
        assert "still active" in call("task_update", goal="Something else.")
        assert "at version 1" in call("task_update", status="delivered")
        assert "Add coupons." in call("session_context") and "coupons" not in first.prompt("Go on.")
        assert "Add coupons." in first.compact()
        assert "delivered" in call("task_update", status="delivered", version=1)
        assert "active" in other("task_update")
    with serve(shop.lab, shop.path) as call:
        assert "does not guess" in call("task_update", goal="Whose?")


def test_a_late_event_stays_with_its_own_task(guarded):
    shop, chat = guarded, guarded.chat()
    first, helper = shop.cli("task")["id"], chat.subagent()
    assert "Add coupons." in helper.send("SubagentStart")
    chat.asks("Bash", "slow", command="make")
    pid = shop.status().pid
    os.kill(pid, signal.SIGSTOP)
    chat.passes("spooled")
    os.kill(pid, signal.SIGKILL)
    spooled = shop.lab.spooled()[0].rename(shop.lab.root / "late.0")
    second = shop.cli("task", "set", "Fix taxes.", "--new")["id"]
    spooled.rename(shop.lab.data / "spool/late.0")
    helper.passes("by the subagent")
    chat.passes("make", call="slow")
    chat.passes("new work")
    shop.settle()
    assert tasks_of_events(shop) == [first, first, first, second]


def test_the_hook_is_there_only_while_the_guard_is_on_somewhere(shop):
    before, other = (
        [json.loads(file.read_text()) for file in shop.lab.settings.values()],
        shop.lab.project("other"),
    )
    assert all(matchers(shop))
    assert "Hooks need review" in shop.text("guard", "observe")
    other.cli("guard", "enforce")
    shop.lab.ok("install", "codex")
    shop.cli("guard", "off")
    assert matchers(shop) == [None, None] and write(shop.chat()) == ""
    assert "no task is declared" in write(other.chat())
    other.cli("guard", "off")
    assert [json.loads(file.read_text()) for file in shop.lab.settings.values()] == before


def test_observe_records_what_it_would_deny(guarded):
    guarded.cli("guard", "observe")
    chat = guarded.chat()
    assert write(chat) == write(chat, "b.py") == ""
    (denial,) = guarded.cli("guard")["denials"]
    assert (denial["tool"], denial["enforced"]) == (
        "Write",
        False,
    ) and "would deny Write: b.py is outside" in guarded.text("guard")


def test_no_path_leads_out_of_the_approved_folder(guarded):
    src, chat, codex = guarded.path / "src", guarded.chat(), guarded.codex()
    (guarded.path / "src2").mkdir()
    (src / "deep/er").mkdir(parents=True)
    (src / "link").symlink_to(guarded.path / "src2")
    (src / "dangling").symlink_to(guarded.path / "new.py")
    (src / "down").symlink_to(src / "deep/er")
    for path in ("src/a.py", f"{src}/new/路径.py", "src/deep/../a.py"):
        assert write(chat, path) == ""
    for path in (
        "a.py",
        "src2/a",
        "src/../a",
        "src/link/a",
        "src/link/../a",
        "src/down/../../a",
        "src/dangling",
        "/etc/x",
        "~/a",
        "src/\0",
    ):
        assert "outside the approved" in write(chat, path), path
    assert "no path in `file_path`" in chat.asks("Write", content="x") == write(chat, ["src/a", 1])
    assert (
        chat.asks("Glob", path="src", pattern="**/*.py")
        == ""
        != chat.asks("Glob", path="src", pattern="**/../*")
    )
    assert chat.asks("Grep", pattern="x") and not chat.asks("Grep", pattern="../x", path="src")

    def patch(*lines):
        return codex.asks(
            "apply_patch", command="\n".join(["*** Begin Patch", *lines, "*** End Patch"])
        )

    assert patch("*** Add File: src/a.py", "+x") == ""
    assert patch("*** Add File: src/a.py", "+x", "  *** Delete File: b.py ") and patch("nothing")
    assert patch("*** Update File: src/a.py", "*** Move to: b.py") and patch(
        "*** Update File: b.py", "*** Move to: src/a.py"
    )

    src.rename(guarded.path / "moved")
    src.symlink_to(guarded.lab.home)
    assert "outside the approved" in write(chat)


def test_rules_intersect_with_the_scope(guarded):
    shop, chat = guarded, guarded.chat()
    assert "no approved rule covers Bash" in chat.asks("Bash", command="ls")
    assert chat.asks("mcp__hardwon__task_update") == "" != chat.asks("mcp__hardwon_x__y")
    assert "Say what mcp__fs__put does" in shop.refusal("guard", "approve", "mcp__fs__put")
    assert "not allow it: WebFetch" in shop.text(
        "guard", "approve", "bash", "WebFetch", "mcp__fs__put=write:from,to"
    )
    assert chat.asks("Bash", command="ls") == "" != chat.asks("WebFetch", url="x")
    assert (
        chat.asks("mcp__fs__put", **{"from": "src/a", "to": ["src/b"]})
        == ""
        != chat.asks("mcp__fs__put", **{"from": "src/a", "to": ["src/b", "c"]})
    )

    shop.cli("task", "pause")
    refused = shop.lab.run("guard", "approve", cwd=shop.path)
    assert "task resume" in refused.stderr and not refused.stdout  # Nothing is put to the person.
    shop.cli("task", "resume")

    shop.cli("task", "set", "--mode", "read_only")
    shop.cli("guard", "approve", "Bash=read")
    assert "mode read_only" in chat.asks("Bash", command="ls") and write(chat)
    assert chat.asks("Read", file_path="src/a") == ""

    shop.cli("task", "set", "Two edits.", "--new", "--tool", "Edit", "--budget", "2")
    assert "at revision 1" in shop.refusal("guard", "approve", "--revision", "2")
    assert [rule["tool"] for rule in shop.cli("guard", "approve")["approval"]["rules"]] == ["Edit"]
    answers = [chat.asks("Edit", file_path=path) for path in ("a", "../b", "c", "d")]
    assert [bool(answer) for answer in answers] == [
        False,
        True,
        False,
        True,
    ] and "budget of 2" in answers[-1]


def escape(chat):
    """Claude Code's transcript after the user has interrupted the model."""
    record = {
        "type": "user",
        "uuid": "5f0c0c9e-7c1b-4b9e-9d55-0d3f5b8f1a11",
        "timestamp": time.strftime("%Y-%m-%dT%H:%M:%S.999Z", time.gmtime()),
        "message": {"content": [{"type": "text", "text": "[Request interrupted by user]"}]},
    }
    file = chat.project.lab.home / "transcript.jsonl"
    file.write_text(json.dumps(record, separators=(",", ":")) + "\n")
    chat.send("UserPromptSubmit", prompt="continue", transcript_path=str(file))
    eventually(lambda: time.strftime("%S", time.gmtime()) != record["timestamp"][17:19])


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda c: c.prompt("Also delete the tests."), "new message"),
        (lambda c: c.prompt("👎"), "new message"),
        (lambda c: c.project.cli("task", "set", "Add more."), "was changed"),
        (lambda c: c.project.cli("account-changed"), "account was changed"),
        (lambda c: c.project.cli("task", "pause"), "is paused"),
        (lambda c: c.fails("make", "", is_interrupt=True), "is paused"),
        (lambda c: c.project.codex().send("Interrupt"), "is paused"),
        (lambda c: c.send("SessionEnd", reason="clear"), "is paused"),
        (escape, "is paused"),
    ],
)
def test_what_voids_an_approval(guarded, change, why):
    chat = guarded.chat()
    chat.prompt("Continue, please.")
    chat.subagent().prompt("A subagent's task is not the user's word.")
    chat.fails("make", "Command timed out after 2m")
    assert write(chat) == ""
    change(chat)
    assert why in write(chat)
    guarded.cli("task", "resume")
    assert write(chat)
    guarded.cli("guard", "approve")
    assert write(chat) == ""


def test_a_subagent_is_bound_to_the_task_as_it_was_at_dispatch(guarded):
    chat = guarded.chat()
    early, late = chat.subagent(), chat.subagent("a2")
    early.send("SubagentStart")
    assert write(early) == ""
    guarded.cli("task", "set", "--path", ".")
    guarded.cli("guard", "approve")
    late.send("SubagentStart")
    assert "after this subagent was dispatched" in write(early) and write(late, "b.py") == ""
    guarded.cli("task", "set", "Another.", "--new")
    guarded.cli("guard", "approve")
    assert "after this subagent was dispatched" in write(late)


def test_a_conversation_cannot_walk_out_of_the_guard(guarded):
    chat = guarded.chat()
    chat.start()
    chat.fields["cwd"] = str(guarded.lab.project("other").path)
    assert "outside" in write(chat) and write(chat, f"{guarded.path}/src/a") == ""
    chat.prompt("Something new.")
    assert "new message" in write(chat, f"{guarded.path}/src/a")


def test_it_holds_in_subfolders_nested_repositories_and_against_other_projects_tasks(lab):
    shop, other = lab.project(git=False), lab.project("other")
    nested = lab.project("shop/vendor/lib")
    for project, rule in ((shop, "Read"), (other, "Bash")):
        project.cli("task", "set", "Work.")
        project.cli("guard", "approve", "--only", rule)
    shop.cli("guard", "enforce")
    assert write(shop.chat(cwd=f"{shop.path}/vendor")) and write(nested.chat())
    visitor = other.chat()
    visitor.start()
    assert visitor.asks("Bash", command="ls") == ""
    for cwd in (shop.path, other.path):
        visitor.fields["cwd"] = str(cwd)
        assert "no approved rule covers Bash" in visitor.asks("Bash", command="ls")


def test_a_persons_goal_is_no_edit_of_an_agents_task_and_rules_keep_their_paths(shop):
    (chat := shop.chat()).start()
    with serve_for(chat) as call:
        call("task_update", goal="Mine.", mode="execute")
    assert shop.cli("task", "set", "Add coupons.", "--path", "src")["mode"] == "implementation"
    shop.cli("guard", "enforce")
    assert "Bash (in any folder)" in shop.text("guard", "approve", "Write=write", "Bash")
    assert write(shop.chat()) == "" != write(shop.chat(), "b.py")
    chat.prompt("One more thing.")
    shop.cli("guard", "approve")
    assert chat.asks("Bash", command="ls") == ""


def test_it_fails_closed_where_it_is_enforced_and_nowhere_else(guarded):
    shop, wanderer, other = guarded, guarded.chat(), guarded.lab.project("shop2")
    other.cli("guard", "observe")
    assert write(wanderer) == ""
    wanderer.fields["cwd"] = "/"
    shop.lab.stop()
    shop.lab.configure("broken")
    chat = shop.chat()
    assert "cannot be reached" in write(chat) == write(wanderer) and write(other.chat()) == ""
    assert other.chat().asks("Write", file_path="a.md", content=f"See {shop.path}/README") == ""
    shop.lab.git(shop.path, "commit", "-qm", "first", "--allow-empty")
    shop.lab.git(shop.path, "worktree", "add", "-q", "../tree")
    assert "cannot be reached" in write(shop.chat(cwd=f"{shop.lab.root}/tree/sub"))
    chat.prompt("A new message, which is spooled.")
    chat.env["HARDWON_DISABLED"] = "1"
    assert write(chat) == ""
    shop.lab.configure("")
    (shop.lab.data / "supervisor.err").unlink()
    assert re.search("new message|cannot be reached", write(shop.chat()))
    assert "new message" in write(shop.chat())


def test_a_payload_that_does_not_parse_is_denied(guarded):
    payload = json.dumps({"cwd": str(guarded.path), "tool_name": 7}).encode()
    done = subprocess.run(guarded.chat().command("PreToolUse"), input=payload, capture_output=True)
    assert b'"deny"' in done.stdout


@pytest.mark.parametrize("how", ["crash", "hang", "kill"])
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_fault_in_the_guard_denies_and_loses_no_approval(guarded, when, how):
    guarded.lab.stop()
    plant(guarded, "guard", "", how, when)
    chat = guarded.chat()
    assert "cannot be reached" in write(chat) and strikes(guarded) == 1
    eventually(lambda: write(chat) == "")
    eventually(lambda: "outside" in write(chat, "b.py"))


def test_a_change_of_account_voids_handles_and_keeps_the_memory(shop):
    def handle():
        told = chat.tool(
            "PostToolUseFailure", "mcp__hardwon__session_context", {}, error=call("session_context")
        )
        return re.search(r"h_\w+", told)[0]

    note, chat = shop.remember("A note."), shop.chat()
    chat.prompt("The goal.")
    with serve(shop.lab, shop.path) as call:
        old = handle()
        shop.cli("account-changed")
        assert "does not guess" in call("session_context", handle=old)
        assert "The goal." in call("session_context", handle=handle())
    assert shop.cli("show", note)["state"] == "active"
