"""What is particular to OpenCode."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hardwon.bridges.opencode import BRIDGE
from hardwon.bridges.settings.files import Draft
from hardwon.protocol.cards import FRAME
from hardwon.protocol.errors import UNKNOWN_CONVERSATION
from hardwon.protocol.events import Delegated, Edit, Interrupted, Prompted, Stopped, Unrecognised

from .plugin_lab import Plugin, configure, move_home
from .stories import told_by
from .stories.plugins import PAYLOADS

SHOP = Path("/home/dev/shop")
WHERE = {"session": "s", "cwd": "/shop", "call": "c"}


@pytest.fixture
def home(tmp_path, monkeypatch):
    return move_home(monkeypatch, tmp_path)


@pytest.fixture(params=["opencode1", "opencode2"])
def plugin(request, home):
    return Plugin(request.param, home)


def result_of(tool, given, **state):
    payload = WHERE | {"tool": tool, "state": {"input": given, **state}}
    return BRIDGE.translate("after-tool", json.dumps(payload))


def intent(tool, **given):
    return BRIDGE.intent(json.dumps(WHERE | {"tool": tool, "input": given}))


def remark(text):
    return f"x\n\n<shell_metadata>\n{text}\n</shell_metadata>"


@pytest.mark.parametrize(
    ("state", "exit_code", "cut_short"),
    [
        ({"output": "ok"}, None, None),
        ({"output": remark("terminated command after exceeding timeout 5 ms")}, None, "timed out"),
        ({"output": remark("User aborted the command")}, None, "interrupted"),
        ({"output": remark("User aborted the command"), "metadata": {"exit": 0}}, 0, None),
        ({"metadata": {"timeout": True}}, None, "timed out"),
        ({"metadata": {"signal": "SIGKILL"}}, None, None),
        ({"metadata": {"status": "running"}}, None, "background"),
        ({"error": "The user rejected permission"}, None, "denied"),
    ],
)
def test_how_a_command_ended(state, exit_code, cut_short):
    (seen,) = result_of("bash", {"command": "make", "workdir": "web/"}, **state)
    assert (seen.activity.exit_code, seen.activity.cut_short) == (exit_code, cut_short)
    assert seen.cwd == ("/shop" if cut_short == "denied" else "/shop/web")


def test_words_said_in_refusing_a_call_are_the_users_unless_a_stranger_tool_says_them():
    error = "The user rejected permission to use this specific tool call with the following feedback: Use pnpm."
    (seen,) = result_of("edit", {}, error=error)
    assert seen.activity == Prompted(text="Use pnpm.", refusal=True)
    assert result_of("other_tool", {}, error=error) == []


def test_a_patch_is_an_edit(plugin):
    plugin.play(plugin.records("extra-tool-*"))
    (seen,) = plugin.seen()
    lines = {"removed": ("    return sum(prices) + 1",), "added": ("    return sum(prices)",)}
    assert seen.activity.edits == (Edit(path="/home/dev/shop/cart.py", **lines),)


def test_a_subagent_works_for_its_parent(plugin):
    (prompt,) = plugin.records("02-*")
    child = prompt["input"]["sessionID"]
    plugin.play([prompt | {"info": {"id": child, "parentID": "root"}}, *plugin.records("03-*")])
    task, start, ran = plugin.seen()
    assert task.activity == Delegated(task="The cart test fails. Please fix it.")
    assert start.activity.source == "subagent"
    assert (ran.session, ran.agent, ran.call) == ("root", child, f"{child}-call_2")


def test_a_session_that_has_answered_before_is_resumed(plugin):
    (prompt,) = plugin.records("02-*")
    info = {"id": prompt["input"]["sessionID"], "tokens": {"output": 40}}
    plugin.play([prompt | {"info": info}, prompt])
    assert [getattr(o.activity, "source", "") for o in plugin.seen()] == ["resume", "", ""]


def test_a_turn_ends_once_and_a_summary_is_not_its_answer(plugin):
    (prompt,), (compaction,) = plugin.records("02-*"), plugin.records("extra-*compact*")
    fields = compaction["input"].get("properties") or compaction["input"]["data"]
    fields["sessionID"] = prompt["input"]["sessionID"]
    answer, end = plugin.records("0[78]-*")
    plugin.play([end, prompt, answer, compaction, end, end])
    compacted, started, stopped = (each.activity for each in plugin.seen()[2:])
    assert (compacted.kind, started.source, stopped) == (
        "compaction",
        "compact",
        Stopped(answer=""),
    )


def test_an_interrupt_is_the_end_of_its_turn(plugin):
    prompt, end = plugin.records("0[28]-*")
    session = {"sessionID": prompt["input"]["sessionID"]}
    event = {
        "opencode1": {
            "type": "session.error",
            "properties": session | {"error": {"name": "MessageAbortedError"}},
        },
        "opencode2": {
            "type": "session.execution.interrupted",
            "data": session | {"reason": "user"},
        },
    }[plugin.generation]
    plugin.play([prompt, {"event": "event", "input": event}, end])
    assert [each.activity for each in plugin.seen()[2:]] == [Interrupted()]


def test_version_1_is_given_its_handle_in_each_request(home):
    plugin = Plugin("opencode1", home)
    (failure,) = plugin.records("04-*")
    part = failure["input"]["properties"]["part"]
    part["tool"], part["state"]["error"] = "hardwon_task_update", UNKNOWN_CONVERSATION
    output = {"messages": [{"parts": [part]}]}
    request = {"event": "experimental.chat.messages.transform", "input": {}, "output": output}
    client = plugin.client("print(json.dumps({'context': 'h_1'}))")
    for result in plugin.play([failure, failure, request, request], client)[2:]:
        assert result["messages"][0]["parts"][0]["state"]["error"].endswith("guess.\n\nh_1")
    assert [each.activity for each in plugin.seen()] == [Unrecognised()]


def test_the_guard_sees_each_path_of_a_call():
    assert intent("write", filePath="a", path="../b").arguments == {"file_path": ("a", "../b")}
    assert intent("write", file_path="a").arguments == {}
    patch = "*** Update File: a\n*** Move to: ../b\n"
    assert intent("patch", patchText=patch).arguments == {"paths": ("a", "../b")}


def test_only_our_own_tools_pass_the_guard_unasked():
    assert intent("hardwon_task_update") is None
    assert intent("hardwon_extras_delete").tool == "hardwon_extras_delete"


def test_version_2_names_the_conversation_of_an_mcp_call():
    assert BRIDGE.session_of_call({"ai.opencode/sessionID": "ses_1"}, {}) == "ses_1"
    assert BRIDGE.session_of_call({}, {"OPENCODE_SESSION_ID": "ses_1"}) == ""


def test_the_server_joins_the_settings_file_that_the_project_has(home):
    file = home / "shop/.opencode/opencode.jsonc"
    file.parent.mkdir(parents=True)
    file.write_text('{"mcp": {"theirs": {}}}')
    configure("opencode", project=home / "shop")
    assert list(json.loads(file.read_text())["mcp"]) == ["theirs", "hardwon"]
    assert BRIDGE.installed_hook(Draft(), home / "shop")
    assert not (file.with_suffix(".json").exists() or (home / ".config").exists())
    configure("opencode", None, project=home / "shop")
    assert json.loads(file.read_text()) == {"mcp": {"theirs": {}}}


def store(home, *versions, then=""):
    file = home / ".local/share/opencode/opencode.db"
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as db:
        for version in versions:
            script = (PAYLOADS / "opencode" / version / "transcript.sql").read_text("utf-8")
            db.executescript(script.replace("\\n[hardwon] sample", f"\\n\\n{FRAME}"))
        db.executescript(then)
    return file


def test_a_transcript_tells_what_the_plugin_told_and_no_card(plugin):
    store(plugin.home, plugin.payloads.name)
    plugin.play(plugin.records())
    past = told_by(BRIDGE, SHOP)
    assert [each.at for each in past] == sorted(each.at for each in past)
    assert [(o.session, o.call, o.activity) for o in past if o.activity.kind != "read"] == [
        (o.session, o.call, o.activity) for o in plugin.seen()
    ]
    assert told_by(BRIDGE, SHOP / "web") == []


def test_a_session_that_version_2_copied_is_read_once(home):
    copy = """
        UPDATE session_v2 SET id = (SELECT id FROM session);
        UPDATE session_message SET session_id = (SELECT id FROM session);
    """
    store(home, "v1", "v2", then=copy)
    assert [each.activity.kind for each in told_by(BRIDGE, SHOP)].count("prompt") == 1


def test_what_cannot_be_read_of_a_database_is_skipped(home):
    file = store(home, "v1", then="UPDATE part SET data = '{' WHERE data LIKE '%\"edit\"%'")
    file.with_name("opencode-beta.db").write_text("This is no database, though it is long enough.")
    kinds = [each.activity.kind for each in told_by(BRIDGE, SHOP)]
    assert kinds == ["start", "prompt", "command", "read", "command", "stop"]
