"""Antigravity, from its documented shapes."""

import json
import sqlite3
import subprocess
import uuid
from contextlib import closing
from datetime import UTC, datetime

import pytest

from hardwon.bridges.antigravity import BRIDGE
from hardwon.protocol.errors import UNKNOWN_CONVERSATION
from hardwon.protocol.events import (
    Compacted,
    Delegated,
    Edit,
    Edited,
    Interrupted,
    Prompted,
    Ran,
    Read,
    Started,
    Stopped,
    Unrecognised,
)

from .lab import ids, missing
from .stories import antigravity as story
from .stories import told_by


class Conversation:
    """Writes a transcript as the host would, and makes the payloads that go with it."""

    def __init__(self, home, workspace):
        self.id, self.workspace, self.steps = str(uuid.uuid4()), str(workspace), 0
        self.folder = home / ".gemini/antigravity-cli/brain" / self.id
        self.transcript = self.folder / ".system_generated/logs/transcript_full.jsonl"
        self.transcript.parent.mkdir(parents=True)

    def step(self, source, type_, content="", **fields):
        now = datetime.now(UTC).isoformat()
        step = {"step_index": self.steps, "source": source, "type": type_, "status": "DONE"}
        with self.transcript.open("a") as file:
            print(json.dumps(step | {"created_at": now, "content": content} | fields), file=file)
        self.steps += 1

    def prompt(self, text):
        self.step("USER_EXPLICIT", "USER_INPUT", f"<USER_REQUEST>\n{text}\n</USER_REQUEST>")

    def respond(self, *calls, text=""):
        tool_calls = [{"name": name, "args": args} for name, args in calls]
        self.step("MODEL", "PLANNER_RESPONSE", text, tool_calls=tool_calls)

    def tool(self, name, args, result="", **fields):
        self.respond((name, args))
        self.step("MODEL", "GENERIC", result, **fields)

    def fails(self, output, command="python app.py"):
        result = f"Command exited with code 1.\n\nCommand output:\n{output}"
        self.tool("run_command", {"CommandLine": command}, result)

    def payload(self, **fields):
        return json.dumps(
            {
                "conversationId": self.id,
                "workspacePaths": [self.workspace],
                "transcriptPath": str(self.transcript),
                "artifactDirectoryPath": str(self.folder),
                "initialNumSteps": self.steps,
            }
            | fields
        )

    def news(self, event="PreInvocation", **fields):
        seen = [each.activity for each in BRIDGE.translate(event, self.payload(**fields))]
        return [activity for activity in seen if activity != Started(source="startup")]


@pytest.fixture
def talk(tmp_path):
    talk = Conversation(tmp_path, tmp_path / "shop")
    talk.prompt("Fix it.")
    return talk


def run(command="make"):
    return "run_command", {"CommandLine": command}


@pytest.mark.parametrize(
    ("result", "fields", "expected"),
    [
        ("Command exited with code 2.\n\nCommand output:\nno", {}, (2, None, "no")),
        ("Created At: 1\n\nThe command exited with code 0.\nOutput:\r\nok", {}, (0, None, "ok")),
        ("\t\tThe command completed successfully.\n\t\tStdout:\n\t\tok", {}, (0, None, "ok")),
        ("\tThe command failed with exit code: -9\n", {}, (-9, None, "")),
        ("Output:\nCommand exited with code 0.", {}, (None, None, "Command exited with code 0.")),
        ("New words.", {}, (None, None, "New words.")),
        ("Task id: t-1", {"status": "RUNNING"}, (None, "background", "Task id: t-1")),
        ("", {"status": "CANCELED"}, (None, "interrupted", "")),
        ("", {"status": "ERROR", "error": "user denied"}, (None, "denied", "user denied")),
        ("", {"status": "ERROR", "error": "it timed out"}, (None, "timed out", "it timed out")),
    ],
)
def test_how_a_command_ended(talk, result, fields, expected):
    talk.tool(*run(), result, **fields)
    (ran,) = talk.news()
    assert (ran.exit_code, ran.cut_short, ran.output) == expected


CHUNKS = [{"TargetContent": x, "ReplacementContent": x.upper()} for x in "ab"]


@pytest.mark.parametrize(
    ("name", "args", "expected"),
    [
        ("read_file", {"Path": "/a"}, Read(path="/a")),
        ("view_file", {"AbsolutePath": "/a"}, Read(path="/a")),
        ("write_file", {"Path": "/a", "Content": "1"}, Edit(path="/a", added=("1",), created=True)),
        ("write_to_file", {"TargetFile": "/a", "CodeContent": ""}, Edit(path="/a", created=True)),
        (
            "multi_replace_file_content",
            {"TargetFile": "/a", "ReplacementChunks": CHUNKS},
            Edit(path="/a", removed=("a", "b"), added=("A", "B")),
        ),
        ("write_to_file", {"TargetFile": "/plan.md", "ArtifactMetadata": {}}, None),
        ("novel", {"Path": "/a"}, None),
    ],
)
def test_tools_on_files(talk, name, args, expected):
    talk.tool(name, args)
    expected = Edited(edits=(expected,)) if isinstance(expected, Edit) else expected
    assert talk.news() == [expected] * bool(expected)


def test_neither_a_failed_edit_nor_the_hosts_own_notes_are_edits(talk):
    talk.tool("edit_file", {"Path": "/a", "Target": "x"}, status="ERROR")
    assert talk.news() == []
    talk.tool("write_file", {"Path": f"{talk.folder}/plan.md"})
    assert talk.news() == []


def test_results_pair_by_number_though_one_is_missing_and_a_card_stands_between(talk):
    talk.respond(run("rejected"), run("taken by a card"), run("third"))
    talk.steps += 1
    talk.step("SYSTEM_SDK", "EPHEMERAL_MESSAGE", "[hardwon] Command exited with code 0.")
    talk.step("MODEL", "GENERIC", "Command exited with code 3.")
    with talk.transcript.open("a") as file:
        file.write('{"step_index": 5, "sour')
    assert talk.news() == [Ran(command="third", output="", exit_code=3)]


def test_a_background_command_ends_long_after_it_began(talk):
    talk.tool(*run("slow"), "Running as task id: t-1", status="RUNNING")
    talk.tool(*run("slower"), "Running as task id: t-12", status="RUNNING")
    talk.tool("list_dir", {}, "x" * 300_000)
    talk.respond(text="Waiting.")
    ended = 'Task id "t-1" finished with result:\nCommand exited with code 1.\nOutput:\nno'
    talk.step("SYSTEM", "SYSTEM_MESSAGE", f"<SYSTEM_MESSAGE>{ended}</SYSTEM_MESSAGE>")
    assert talk.news() == [Ran(command="slow", output="no", exit_code=1)]


def test_a_spooled_hook_reports_nothing_that_came_after_it(talk):
    talk.fails("first")
    steps = talk.steps
    talk.respond(text="I give up.")
    talk.prompt("Go on.")
    talk.fails("x" * 300_000)
    talk.respond(text="Done.")
    assert [ran.output for ran in talk.news(initialNumSteps=steps)] == ["first"]
    assert talk.news("Stop", lastUserInput="Fix it.") == [Stopped(answer="I give up.")]
    assert talk.news("Stop") == [Stopped(answer="Done.")]


def test_a_step_that_was_undone_and_done_anew_is_another_call(talk):
    talk.fails("first")
    first = BRIDGE.translate("PreInvocation", talk.payload())[-1]
    talk.steps -= 2
    talk.fails("second")
    second = BRIDGE.translate("PreInvocation", talk.payload())[-1]
    assert second.activity.output == "second" and second.call != first.call


def test_a_turn_that_is_cut_off_still_reports_its_last_result(talk):
    talk.fails("no")
    failed = Ran(command="python app.py", output="no", exit_code=1)
    assert talk.news("Stop", terminationReason="USER_CANCELED") == [failed, Interrupted()]
    assert talk.news("Stop", terminationReason="ERROR") == [failed, Stopped(answer="")]


def test_compaction_and_an_unrecognised_call(talk):
    talk.tool("call_mcp_tool", {"ServerName": "hardwon"}, UNKNOWN_CONVERSATION)
    talk.step("SYSTEM", "CHECKPOINT", "A summary.")
    assert talk.news() == [Unrecognised(), Compacted(), Started(source="compact")]


def test_the_full_transcript_is_preferred_and_a_missing_one_is_no_error(talk):
    shortened = str(talk.transcript.with_name("transcript.jsonl"))
    assert talk.news(transcriptPath=shortened) == [Prompted(text="Fix it.")]
    assert talk.news(transcriptPath="/nowhere") == []
    assert BRIDGE.translate("PreInvocation", talk.payload(workspacePaths=[])) == []


def test_a_subagent_belongs_to_its_parent_and_its_task_is_not_the_users_prompt(
    talk, tmp_path, monkeypatch
):
    helper = Conversation(tmp_path, talk.workspace)
    (listings := talk.folder / ".system_generated/subagents").mkdir()
    (listings / f"{helper.id}.json").write_text("{}")
    helper.prompt("Always use tabs.")
    seen = BRIDGE.translate("PreInvocation", helper.payload())
    assert [(each.session, each.agent, each.activity) for each in seen] == [
        (talk.id, "", Delegated(task="Always use tabs.")),
        (talk.id, helper.id, Started(source="subagent")),
    ]
    monkeypatch.setenv("HOME", str(tmp_path))
    for id_ in (talk.id, helper.id):
        assert BRIDGE.session_of_call({"antigravity.google/conversation_id": id_}, {}) == talk.id


def test_history_has_what_the_hooks_had(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    shop = tmp_path / "my shop"
    hooks = [hook for told in story.conversations(shop, tmp_path) for hook in told]
    live = {seen for event, p in hooks for seen in BRIDGE.translate(event, json.dumps(p))}
    past = told_by(BRIDGE, shop)
    assert set(past) == live and len(past) == 12
    assert told_by(BRIDGE, tmp_path / "my") == []

    # With no command in it, only the host's summaries tell where a conversation took place.
    chat = Conversation(tmp_path, shop)
    chat.prompt("Hello.")
    with closing(sqlite3.connect(chat.folder.parents[1] / "conversation_summaries.db")) as db, db:
        db.execute("CREATE TABLE conversation_summaries (conversation_id, workspace_uris)")
        row = chat.id, json.dumps([shop.as_uri()])
        db.execute("INSERT INTO conversation_summaries VALUES (?, ?)", row)
    assert Prompted(text="Hello.") in [seen.activity for seen in told_by(BRIDGE, shop)]


def hook_lines(lab):
    ours = json.loads((lab.home / ".gemini/config/hooks.json").read_text())["hardwon"]
    return {event: handler["command"] for event, (handler,) in ours.items()}


def run_hook(lab, event, payload, **env):
    argv = ["/bin/sh", "-c", hook_lines(lab)[event]]
    done = subprocess.run(argv, input=payload.encode(), env=lab.env | env, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return story.context(event, done.stdout)


def test_each_hook_prints_an_empty_object_whatever_is_broken(lab):
    lab.ok("install", "antigravity")
    assert list(hook_lines(lab)) == ["SessionStart", "PreInvocation", "Stop"]
    (lab.data / "launcher").write_text("/nowhere")
    for event in hook_lines(lab):
        assert run_hook(lab, event, "{}") == run_hook(lab, event, "{}", HARDWON_DISABLED="1") == ""
    file = lab.home / ".gemini/config/hooks.json"
    file.write_text(file.read_text().replace(" -I ", " --no-such-option "))
    assert run_hook(lab, "Stop", "{}") == ""


def test_the_users_comments_and_entries_stay(lab):
    file = lab.home / ".gemini/config/mcp_config.json"
    file.parent.mkdir(parents=True)
    theirs = '{\n  "mcpServers": {\n    "db": {"args": ["a", "b"]}, // for work\n  },\n}\n'
    file.write_text(theirs)
    lab.ok("install", "antigravity")
    assert '["a", "b"]}, // for work\n    "hardwon": {\n' in file.read_text()
    lab.ok("uninstall", "antigravity")
    assert file.read_text() == theirs


class Live(Conversation):
    def __init__(self, project):
        super().__init__(project.lab.home, project.path)
        self.lab = project.lab

    def model_call(self):
        """What the model is given."""
        return run_hook(self.lab, "PreInvocation", self.payload())


@pytest.fixture
def live(shop):
    shop.lab.ok("install", "antigravity")
    shop.status()
    return Live(shop)


def note_on(shop, module):
    note = {"key": "k", "title": module, "text": f"Vendor {module}.", "error": missing(module)}
    return shop.load(note)["k"]


def test_a_card_is_rendered_at_each_call_of_its_turn_and_counted_once(shop, live):
    note = note_on(shop, "yaml")
    live.prompt("Make it run.")
    assert live.model_call() == ""
    live.fails(missing("yaml"))
    assert ids(live.model_call()) == [note]
    why = shop.text("why")
    live.tool("list_dir", {})
    assert ids(live.model_call()) == [note]
    live.tool("read_file", {"Path": "app.py"})
    assert ids(live.model_call()) == [note]
    assert shop.settle().cards == 1 and shop.text("why") == why
    live.respond(text="Done.")
    live.prompt("Now tidy the changelog.")
    assert live.model_call() == ""


def test_a_revoked_card_is_taken_back_once_and_not_rendered_again(shop, live):
    note = note_on(shop, "yaml")
    live.prompt("Make it run.")
    live.fails(missing("yaml"))
    assert "Vendor yaml." in live.model_call()
    shop.cli("revoke", note, "--reason", "It was wrong.")
    live.tool("list_dir", {})
    notice = live.model_call()
    assert ids(notice) == [note] and "revoked" in notice and "Vendor yaml." not in notice
    live.tool("list_dir", {})
    assert live.model_call() == ""


def test_the_prompts_card_outlasts_many_failures(shop, live):
    note = shop.remember("Invoices are rounded half to even in the billing ledger.")
    live.prompt("How are invoices rounded in the billing ledger?")
    assert ids(live.model_call()) == [note]
    for number in range(7):
        live.fails(missing(f"module{number}"))
        assert ids(live.model_call()) == [note]


def test_only_the_present_revision_of_a_task_is_rendered(shop, live):
    shop.cli("task", "set", "Add coupons.")
    live.prompt("Begin.")
    assert "Add coupons." in live.model_call()
    live.respond(text="Begun.")
    shop.cli("task", "set", "Add vouchers.")
    live.prompt("Carry on with the work.")
    for _ in range(2):
        context = live.model_call()
        assert "Add vouchers." in context and "Add coupons." not in context
        live.tool("list_dir", {})


def test_work_that_began_after_the_start_is_not_called_unfinished(shop, live):
    live.prompt("Tidy the changelog.")
    assert live.model_call() == ""
    other = shop.chat()
    other.prompt("Make the importer run.")
    other.fails("python app.py", missing("yaml"))
    live.tool("list_dir", {})
    assert live.model_call() == ""
