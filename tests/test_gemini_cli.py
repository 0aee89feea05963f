"""What is particular to Gemini CLI."""

import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from hardwon.bridges.gemini_cli import BRIDGE
from hardwon.bridges.settings.files import Draft
from hardwon.protocol.bridge import Setup
from hardwon.protocol.errors import UNKNOWN_CONVERSATION, UnreadablePayload
from hardwon.protocol.events import Edit, Edited, Prompted, Read, Stopped, Unrecognised

from .lab import missing
from .stories import told_by
from .stories.gemini_cli import PAYLOADS, context

SHOP = "/home/dev/shop"
PGID = "\nProcess Group PGID: 7"


def payload(event, **fields):
    return json.dumps({"session_id": "s", "cwd": SHOP, "hook_event_name": event} | fields)


def activities(event, **fields):
    return [seen.activity for seen in BRIDGE.translate(event, payload(event, **fields))]


def recorded(name):
    return [seen.activity for seen in BRIDGE.translate("", (PAYLOADS / name).read_text())]


def shell(text, command="make", **response):
    framed = f'<untrusted_context source="shell">\n{text}\n</untrusted_context>'
    return {
        "tool_name": "run_shell_command",
        "tool_input": {"command": command},
        "tool_response": {"llmContent": framed} | response,
    }


@pytest.mark.parametrize(
    ("text", "response", "expected"),
    [
        (f"Output: no\nExit Code: 2{PGID}", {}, ("no", 2, None)),
        (f"Output: (empty){PGID}", {"returnDisplay": ""}, ("", 0, None)),
        (f"Output: ok\nBackground PIDs: 8, 9{PGID}", {"returnDisplay": [[{"text": "ok"}]]}, ("ok", 0, None)),
        (f"Output: a\nExit Code: 3{PGID}", {"returnDisplay": "a\nExit Code: 3"}, ("a\nExit Code: 3", 0, None)),
        (f"Output: (empty)\nSignal: 9{PGID}", {}, ("", None, None)),
        (f"Output: a\nError: b{PGID}", {"error": {"message": "b"}}, ("a\nError: b", None, None)),
        ("A model's summary of the output.", {}, ("A model's summary of the output.", None, None)),
        ("Blocked.", {"error": {"message": "Blocked."}}, ("Blocked.", None, "denied")),
        ("Command moved to background (PID: 7).", {}, ("", None, "background")),
        ("Command was cancelled by user before it could complete. Below is the output before it was cancelled:\nhalf", {}, ("half", None, "interrupted")),
        ("Command was automatically cancelled because it exceeded the timeout of 5.0 minutes without output.", {}, ("", None, "timed out")),
    ],
)  # fmt: skip
def test_only_a_command_that_ran_to_its_end_has_an_exit_code(text, response, expected):
    (ran,) = activities("AfterTool", **shell(text, **response))
    assert (ran.output, ran.exit_code, ran.cut_short) == expected


def test_a_command_runs_in_its_own_folder():
    call = shell(f"Output: ok{PGID}") | {"tool_input": {"command": "make", "dir_path": "web"}}
    (seen,) = BRIDGE.translate("AfterTool", payload("AfterTool", **call))
    assert seen.cwd == f"{SHOP}/web"


def test_files_count_only_if_the_tool_did_not_fail():
    change = Edit(
        path=f"{SHOP}/check.py",
        removed=("from prices import total",),
        added=("from shop.prices import total",),
    )
    assert recorded("08-AfterTool.json") == [Edited(edits=(change,))]
    call = {"tool_input": {"file_path": "a.py"}, "tool_response": {"llmContent": "x"}}
    assert activities("AfterTool", tool_name="read_file", **call) == [Read(path=f"{SHOP}/a.py")]
    call["tool_response"] |= {"error": {"type": "edit_no_occurrence_found"}, "returnDisplay": "No."}
    assert activities("AfterTool", tool_name="replace", **call) == []


def test_a_prompt_is_without_cards_and_without_the_files_that_it_names():
    assert recorded("02-BeforeAgent.json") == [Prompted(text="Make check.py run.")]
    prompt = "See @a.py\n--- Content from referenced files ---\nNever do this."
    assert activities("BeforeAgent", prompt=prompt) == [Prompted(text="See @a.py")]
    assert activities("AfterAgent", prompt_response="[no response text]") == [Stopped(answer="")]


def test_what_is_unknown_is_ignored_and_what_is_malformed_is_not():
    assert recorded("03-PreCompress.json") == recorded("04-BeforeTool.json") == []
    assert activities("AfterTool", tool_name="new", tool_input=[], tool_response=1) == []
    with pytest.raises(UnreadablePayload):
        activities("AfterTool", tool_name="replace", tool_input=[])


def test_our_tools_are_known_by_their_server_and_not_by_their_name():
    call = {
        "tool_name": "mcp_hardwon_x_y",
        "tool_response": {"error": {"message": UNKNOWN_CONVERSATION}},
    }
    ours, theirs = (call | {"mcp_context": {"server_name": n}} for n in ("hardwon", "hardwon_x"))
    assert activities("AfterTool", **ours) == [Unrecognised()]
    assert activities("AfterTool", **theirs) == []
    assert BRIDGE.intent(payload("BeforeTool", **ours)) is None
    assert BRIDGE.intent(payload("BeforeTool", **theirs)).tool == "mcp_hardwon_x_y"


def test_a_card_with_signs_that_the_host_escapes_says_how_to_read_them():
    assert context("AfterTool", BRIDGE.reply("AfterTool", "`make`")) == "`make`"
    card, legend = context("AfterTool", BRIDGE.reply("AfterTool", "`make 2>&1`")).split("\n")
    assert card == "`make 2>&1`" and "&gt;" in legend


@pytest.mark.parametrize(
    ("tool", "given", "reached"),
    [
        ("write_file", {"file_path": "src/%2e%2e/a.py"}, "src/../a.py"),
        ("write_file", {"file_path": "@../a.py"}, "../a.py"),
        ("replace", {"file_path": "src/not-there.py", "old_string": "a"}, SHOP),
        ("glob", {"pattern": "**/../*", "dir_path": "src"}, "src/./../*"),
        ("grep_search", {"pattern": "../x"}, SHOP),
        ("read_many_files", {"include": ["src/*", "../*"]}, f"{SHOP}/../*"),
    ],
)
def test_the_guard_is_told_each_place_that_the_host_may_take_a_path_for(tool, given, reached):
    intent = BRIDGE.intent(payload("BeforeTool", tool_name=tool, tool_input=given))
    ((argument,),) = (rule.arguments for rule in BRIDGE.rules if rule.tool == tool)
    assert reached in intent.arguments[argument]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    monkeypatch.delenv("GEMINI_CLI_TRUST_WORKSPACE", raising=False)
    monkeypatch.delenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH", raising=False)
    (tmp_path / ".gemini").mkdir()
    return tmp_path / ".gemini"


def test_a_dollar_in_a_path_is_nothing_that_the_host_would_fill_in(folder):
    argv, draft = ["echo", "it's $HOME ${USER} $"], Draft()
    BRIDGE.configure(draft, Setup(folder, (argv, argv), argv, guard=False), None)
    text = draft.read(folder / "settings.json")
    assert not re.search(r"\$[\w{]", text)
    server = json.loads(text)["mcpServers"]["hardwon"]
    hook = json.loads(text)["hooks"]["AfterAgent"][0]["hooks"][0]["command"]
    for command in ([server["command"], *server["args"]], ["sh", "-c", hook]):
        assert subprocess.check_output(command, text=True).startswith(argv[1])


@pytest.mark.parametrize(
    ("answers", "settings", "expected"),
    [
        ({}, {}, "until you trust it"),
        ({SHOP: "TRUST_FOLDER"}, {}, ""),
        ({"/home/dev/other": "TRUST_PARENT"}, {}, ""),
        ({"/home": "TRUST_FOLDER", SHOP: "DO_NOT_TRUST"}, {}, "until you trust it"),
        ({}, {"security": {"folderTrust": {"enabled": False}}}, ""),
        ({SHOP: "TRUST_FOLDER"}, {"hooksConfig": {"enabled": False}}, "hooksConfig.enabled"),
        (
            {SHOP: "TRUST_FOLDER"},
            {"hooksConfig": {"disabled": ["hardwon"]}},
            "hooksConfig.disabled",
        ),
    ],
)
def test_it_is_said_why_no_hook_would_run(folder, answers, settings, expected):
    (folder / "trustedFolders.json").write_text(json.dumps(answers))
    (folder / "settings.json").write_text(json.dumps(settings))
    why = BRIDGE.why_untrusted(Draft(), None, Path(SHOP))
    assert expected in why if expected else not why


def place(folder, project, sample, name):
    (file := folder / "tmp" / project / "chats" / name).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(PAYLOADS / sample, file))


def test_a_transcript_tells_each_step_once_through_a_resume_and_a_compression(folder):
    file = place(folder, "shop", "transcript.jsonl", "session-1.jsonl")
    (folder / "tmp/shop/.project_root").write_text(SHOP)
    header, rest = file.read_bytes().split(b"\n", 1)
    file.write_bytes(header + b'\n[]\n{"id": "\xff"}\n' + rest + b'{"id": "cut of')
    seen = told_by(BRIDGE, Path("/home/dev"))
    kinds = "start prompt command edit command stop prompt command compaction stop"
    assert " ".join(each.activity.kind for each in seen) == kinds
    assert [each.at for each in seen] == sorted(each.at for each in seen)
    hooks = ("02-BeforeAgent", "05-AfterTool", "08-AfterTool", "11-AfterTool", "13-AfterAgent")
    assert [[each.activity] for each in seen[1:6]] == [recorded(f"{name}.json") for name in hooks]
    assert told_by(BRIDGE, Path("/home/dev/sho")) == []


def test_a_subagents_transcript_belongs_to_its_parent_and_holds_no_prompt_of_the_users(folder):
    place(folder, "shop", "transcript.jsonl", "parent/child.jsonl")
    (folder / "tmp/shop/.project_root").write_text(SHOP)
    seen = told_by(BRIDGE, Path(SHOP))
    assert {(each.session, bool(each.agent)) for each in seen} == {("parent", True)}
    assert "prompt" not in {each.activity.kind for each in seen}


def test_an_old_transcript_is_found_by_the_hash_of_its_folder(folder):
    project = hashlib.sha256(SHOP.encode()).hexdigest()
    place(folder, project, "transcript-0.36.0.json", "session-1.json")
    _, prompt, failed, _, passed, *_ = (each.activity for each in told_by(BRIDGE, Path(SHOP)))
    assert (prompt.text, failed.exit_code, passed.exit_code) == ("Make check.py run.", 1, 0)
    assert failed.output.endswith("No module named 'prices'")


def test_cards_wait_for_the_prompt_after_a_start_and_after_a_manual_compression(shop):
    shop.text("install", "gemini-cli")
    hooks = json.loads((shop.lab.home / ".gemini/settings.json").read_text())["hooks"]
    assert "BeforeTool" not in hooks

    def send(event, **fields):
        line = ["sh", "-c", hooks[event][0]["hooks"][0]["command"]]
        given = payload(event, cwd=str(shop.path), **fields).encode()
        return context(event, subprocess.check_output(line, input=given, env=shop.lab.env))

    shop.learn("pip install pyyaml")
    failure = shell(f"Output: {missing('yaml')}\nExit Code: 1{PGID}", "python app.py")
    assert send("SessionStart", source="startup") == ""
    send("BeforeAgent", prompt="Tidy up. Never rename the public columns.")
    assert "pip install pyyaml" in send("AfterTool", **failure)
    shop.settle()
    assert send("PreCompress", trigger="manual") == ""
    assert "Never rename the public columns." in send("BeforeAgent", prompt="More.")
    assert "pip install pyyaml" in send("AfterTool", **failure)
