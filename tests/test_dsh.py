"""What is particular to DSH."""

import json
from pathlib import Path

import pytest
import yaml

from hardwon.bridges.dsh import BRIDGE
from hardwon.bridges.settings.files import Draft
from hardwon.protocol.errors import UNKNOWN_CONVERSATION, HardwonError, UnreadablePayload
from hardwon.protocol.events import Delegated, Edit, Interrupted, Ran, Stopped, Unrecognised

from .plugin_lab import Plugin, configure, move_home
from .stories import told_by
from .stories.plugins import PAYLOADS

SHOP = Path("/home/dev/shop")
WHERE = {"session": "s", "cwd": "/shop"}
STORY = ["start", "prompt", "command", "read", "edit", "command", "stop"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / ".dsh").mkdir()
    return move_home(monkeypatch, tmp_path)


@pytest.fixture
def patch(home):
    return home / ".dsh/cordis.patch.yml"


def result_of(tool, given, text, **more):
    result = {"content": [{"type": "text", "text": text}], **more}
    payload = WHERE | {"call": "c", "tool": tool, "input": given, "result": result}
    return [each.activity for each in BRIDGE.translate("after-tool", json.dumps(payload))]


@pytest.mark.parametrize(
    ("text", "more", "exit_code", "cut_short"),
    [
        ("ok", {}, None, None),
        ("no\n[exit code: 3]", {}, 3, None),
        ("a log\n[exit code: 3]", {"exitCode": 0}, 0, None),
        ("x\n[killed by signal: SIGKILL]", {"exitCode": None}, None, None),
        ("x\n[timed out after 5ms]\n[killed by signal: SIGTERM]", {}, None, "timed out"),
        (
            "x\n[still running after 5ms; moved to background job j]\nIt goes on.",
            {},
            None,
            "background",
        ),
        ("started background job j", {}, None, "background"),
        ('Error: the user rejected tool "bash"', {"isError": True}, None, "denied"),
    ],
)
def test_how_a_command_ended(text, more, exit_code, cut_short):
    (ran,) = result_of("bash", {"command": "make"}, text, **more)
    assert (ran.exit_code, ran.cut_short) == (exit_code, cut_short)


def test_a_command_is_told_without_the_marks_of_the_host():
    given = {"command": "make", "sandbox_permissions": "danger-full-access"}
    assert result_of("bash", given, "out\n[stderr]\nerr\n[exit code: 2]", exitCode=2) == [
        Ran(command="make", output="out\nerr", exit_code=2, elevated=True)
    ]


def test_a_new_file_is_told_from_one_that_is_overwritten():
    for verb in ("Created", "Updated"):
        text = f"<content>\n{verb} file\n</content>"
        (edited,) = result_of("write", {"file_path": "a", "content": "x\n"}, text)
        assert edited.edits == (Edit(path="/shop/a", added=("x",), created=verb == "Created"),)


def test_only_our_own_tool_can_ask_for_a_handle():
    text = f"Error: {UNKNOWN_CONVERSATION}"
    assert result_of("mcp__hardwon__task_update", {}, text, isError=True) == [Unrecognised()]
    assert result_of("mcp__other__task_update", {}, text, isError=True) == []


def test_a_command_with_no_command_is_unreadable_unless_the_host_refused_it():
    assert result_of("bash", {}, "Error", isError=True, code="INVALID_ARGS") == []
    with pytest.raises(UnreadablePayload):
        result_of("bash", {}, "ok")


@pytest.mark.parametrize(
    ("reason", "activity"),
    [
        ({"kind": "aborted", "reason": {"kind": "user"}}, Interrupted()),
        ({"kind": "aborted", "reason": {"kind": "hook", "reason": "late"}}, Stopped(answer="")),
        ({"kind": "interrupted"}, Stopped(answer="")),
    ],
)
def test_only_the_user_interrupts(reason, activity):
    (seen,) = BRIDGE.translate("stop", json.dumps(WHERE | {"turn": 1, "reason": reason}))
    assert seen.activity == activity


def test_after_a_compaction_the_next_step_is_a_start(home):
    plugin = Plugin("dsh", home)
    (compaction,), (step,) = plugin.records("extra-*"), plugin.records("02-*")
    step |= {"session": compaction["session"], "messages": []}
    plugin.play([step, compaction, step, step])
    compacted, started = (each.activity for each in plugin.seen())
    assert (compacted.kind, started.source, len(plugin.sent())) == ("compaction", "compact", 2)


def test_the_subagent_of_a_subagent_works_for_the_first_conversation(home):
    plugin = Plugin("dsh", home)
    (step,) = plugin.records("02-*")
    header = {"cwd": "/shop", "origin": "subagent"}
    family = [("child", "root"), ("grandchild", "child")]
    plugin.play([step | {"session": header | {"id": a, "parentSession": b}} for a, b in family])
    task, start = plugin.seen()[2:]
    assert task.activity == Delegated(task="The cart test fails. Please fix it.")
    assert (start.session, start.agent, start.activity.source) == ("root", "grandchild", "subagent")


def test_the_guard_is_not_asked_about_our_tools_and_sees_where_a_pattern_leads():
    def intent(tool, **given):
        return BRIDGE.intent(json.dumps(WHERE | {"call": "c", "tool": tool, "input": given}))

    assert intent("mcp__hardwon__task_update") is None
    assert intent("glob", pattern="../**/*").arguments == {"path": ("/shop", "/shop/.././*")}
    assert intent("run_code", code="1").is_shell


@pytest.mark.parametrize(
    "text",
    [
        "# Mine.\n- id: a  # Why.\n  config: {key: !!js process.env.KEY}\n",
        "---\r\n  - id: 记忆\r\n",
        "- id: a\n...\n",
        '[\n  {"id": "a"}\n]\n',
        '[{"id": "a"}]',
        "# Nothing yet.\n[]\n",
    ],
)
def test_the_patch_file_stays_one_array_and_comes_back_as_it_was(patch, text):
    patch.write_bytes(text.encode())
    configure("dsh")
    rows = yaml.load(patch.read_bytes(), yaml.BaseLoader)
    (ours,) = (row["insert"] for row in rows if "insert" in row)
    assert [row for row in rows if "insert" not in row] == yaml.load(text, yaml.BaseLoader)
    assert (ours[1]["config"]["command"], ours[1]["config"]["args"]) == (
        "/it's $mine/记忆",
        ['m"cp', "--shared"],
    )
    assert not configure("dsh")
    configure("dsh", None)
    assert patch.read_bytes() == text.encode()


def test_a_row_that_follows_ours_stays_behind_it(patch):
    configure("dsh")
    patch.write_text(patch.read_text() + "- {id: hardwon-mcp, disabled: true}\n")
    assert not configure("dsh")
    configure("dsh", None)
    assert patch.read_text() == "- {id: hardwon-mcp, disabled: true}\n"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("# Mine.\nid: a\n", 2),
        ("[]\n- id: a\n", 2),
        ("- id: a\n---\n- id: b\n", 2),
        ("- id: a\n- id: \x01\n", 2),
        ("- id: a\n\n# hardwon: begin\n- id: b\n", 3),
    ],
)
@pytest.mark.parametrize("clients", [(["fast"], ["slow"]), None])
def test_a_patch_file_that_is_no_array_is_named_with_its_line(patch, text, line, clients):
    patch.write_text(text)
    with pytest.raises(HardwonError, match=f"cordis.patch.yml, line {line}: "):
        configure("dsh", clients)
    assert list(patch.parent.iterdir()) == [patch] and patch.read_text() == text


def test_a_plugin_that_the_patch_file_does_not_name_is_not_installed(patch):
    configure("dsh")
    patch.write_text("[]")
    assert BRIDGE.installed_hook(Draft(), None) == []


def test_there_is_no_project_scope(home):
    with pytest.raises(HardwonError, match="--project"):
        configure("dsh", project=home)


def store(home, name, content, session="s"):
    file = home / ".dsh/sessions/--home-dev-shop--" / session / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


def test_the_newest_transcript_tells_what_the_plugin_told(home):
    store(home, "session.v3.jsonl", (PAYLOADS / "dsh/transcript.v3.jsonl").read_bytes())
    store(home, "session.v4.jsonl.zstd", (PAYLOADS / "dsh/session.v4.jsonl.zstd").read_bytes())
    plugin = Plugin("dsh", home)
    plugin.play(plugin.records())
    past = told_by(BRIDGE, SHOP.parent)
    assert [each.activity.kind for each in past] == STORY
    assert [each.at for each in past] == sorted(each.at for each in past)
    assert [(o.session, o.call, o.activity) for o in past if o.activity.kind != "read"] == [
        (o.session, o.call, o.activity) for o in plugin.seen()
    ]
    assert told_by(BRIDGE, Path("/home/dev/sho")) == []


def test_an_older_transcript_is_read_past_lines_that_are_broken(home):
    header, rest = (PAYLOADS / "dsh/transcript.v3.jsonl").read_bytes().split(b"\n", 1)
    store(home, "session.v3.jsonl", header + b'\n\xff{\n{"type": "tool/call"}\n' + rest)
    store(home, "session.v4.jsonl.zstd", b"no zstd", session="broken")
    past = [each.activity for each in told_by(BRIDGE, SHOP)]
    assert [each.kind for each in past] == STORY
    assert [each.exit_code for each in past if each.kind == "command"] == [1, 0]


def test_a_torn_transcript_is_read_up_to_the_tear(home):
    whole = (PAYLOADS / "dsh/session.v4.jsonl.zstd").read_bytes()
    store(home, "session.v4.jsonl.zstd", whole[:-20])
    assert [each.activity.kind for each in told_by(BRIDGE, SHOP)][:5] == STORY[:5]
