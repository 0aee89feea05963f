"""What is particular to Codex and Claude Code: payloads, transcripts and settings."""

import json

import pytest

from hardwon.bridges.hosts import HOSTS
from hardwon.protocol.events import Edit, Interrupted, Prompted, Ran

from .stories import PAYLOADS, place, story_of, told_by

THEIRS = {
    "model": "日本",
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "check-hardwon-hooks.sh"}]},
            {"hooks": [{"type": "command", "command": "notify-send done"}]},
        ],
        "Other": [],
    },
}


def payloads(host):
    for file in sorted((PAYLOADS / host).glob("*.json")):
        yield json.loads(file.read_text()) | {
            "transcript_path": str(PAYLOADS / host / "transcript.jsonl")
        }


def translate(host, payload):
    return [
        seen.activity
        for seen in HOSTS[host].translate(payload["hook_event_name"], json.dumps(payload))
    ]


@pytest.mark.parametrize(
    ("host", "kinds"),
    [
        ("codex", "start prompt command compaction start stop end"),
        ("claude-code", "start compaction start end"),
    ],
)
def test_a_recorded_conversation(host, kinds):
    seen = [activity for payload in payloads(host) for activity in translate(host, payload)]
    assert " ".join(a.kind for a in seen) == f"start prompt command edit command stop end {kinds}"
    _, prompt, failure, edited, passed, stop, *_ = seen
    assert (prompt.text, stop.answer) == (
        "Make check.py run.",
        "Fixed: prices lives in the shop package.",
    )
    assert (failure.command, failure.exit_code, passed.exit_code) == ("python3 check.py", 1, 0)
    assert failure.output.startswith("Traceback") and passed.output.strip() == "total 5"
    (edit,) = edited.edits
    assert (edit.removed, edit.added) == (
        ("from prices import total",),
        ("from shop.prices import total",),
    )


def recorded(host, name):
    return json.loads((PAYLOADS / host / f"{name}.json").read_text())


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_unknown_tools_are_ignored(host):
    payload = recorded(host, "08-PostToolUse")
    assert translate(host, payload | {"tool_name": "mcp__a__b", "tool_response": []}) == []


def test_codex_without_its_transcript_has_no_exit_code():
    (ran,) = translate("codex", recorded("codex", "08-PostToolUse"))
    assert ran.exit_code is None


def test_a_codex_patch_of_several_files():
    patch = (
        "*** Begin Patch\n*** Add File: a.py\n+one\n*** Delete File: b.py\n"
        "*** Update File: c.py\n*** Move to: d.py\n@@\n same\n-two\n+three\n*** End Patch\n"
    )
    (edited,) = translate(
        "codex", recorded("codex", "06-PostToolUse") | {"tool_input": {"command": patch}}
    )
    assert edited.edits == (
        Edit(path="/home/dev/shop/a.py", added=("one",), created=True),
        Edit(path="/home/dev/shop/b.py"),
        Edit(path="/home/dev/shop/d.py", removed=("two",), added=("three",)),
    )


@pytest.mark.parametrize(
    ("name", "fields", "cut_short"),
    [
        ("04-PostToolUseFailure", {"is_interrupt": True}, "interrupted"),
        ("04-PostToolUseFailure", {"error": "Permission to use Bash has been denied."}, "denied"),
        (
            "08-PostToolUse",
            {"tool_response": {"stdout": "", "backgroundTaskId": "b1"}},
            "background",
        ),
    ],
)
def test_claude_code_commands_that_did_not_run_to_their_end(name, fields, cut_short):
    (ran,) = translate("claude-code", recorded("claude-code", name) | fields)
    assert ran.cut_short == cut_short and ran.exit_code != 0


def test_the_end_of_a_background_command_is_not_the_users_prompt():
    payload = recorded("claude-code", "02-UserPromptSubmit") | {"prompt": "<task-notification>…"}
    assert translate("claude-code", payload) == []


@pytest.mark.parametrize("host", ["codex", "claude-code"])
@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(THEIRS, indent=4, ensure_ascii=False),
        json.dumps(THEIRS),
        "\ufeff"
        + json.dumps(THEIRS, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
        + "\r\n",
    ],
)
def test_installing_twice_and_uninstalling_restores_every_byte(lab, host, saved):
    real, link = lab.root / "dotfiles.json", lab.settings[host]
    real.write_bytes(saved.encode())
    real.chmod(0o640)
    link.parent.mkdir()
    link.symlink_to(real)
    lab.ok("install", host)
    once = real.read_bytes()
    *theirs, ours = json.loads(once)["hooks"]["Stop"]
    assert theirs == THEIRS["hooks"]["Stop"] and " -I -S " in ours["hooks"][0]["command"]
    assert "already" in lab.ok("install", host) and real.read_bytes() == once
    lab.ok("uninstall", host)
    assert real.read_bytes() == saved.encode()
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(("command", "host"), [("install", "codex"), ("uninstall", "claude-code")])
@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ('{"a": 1,\n "hooks": {', "line 2, column 12"),
        ('{"a": 1,\n "hooks": {},}', "line 2, column 1"),
        ('{"a": 1,\n // why\n "hooks": {}}', "line 2, column 2"),
        ('{"hooks": {"Stop": 1}}', "$.hooks"),
        ("[]", "object"),
    ],
)
def test_broken_settings_are_named_and_left_alone(lab, command, host, broken, cause):
    file = lab.settings[host]
    file.parent.mkdir()
    file.write_text(broken)
    done = lab.run(command, host)
    assert done.returncode == 1 and str(file) in done.stderr and cause in done.stderr
    assert file.read_text() == broken


def test_each_hosts_own_variable_moves_its_settings(lab):
    lab.ok(
        "install",
        "Codex",
        "claude-code",
        CODEX_HOME=f"{lab.root}/a",
        CLAUDE_CONFIG_DIR=f"{lab.root}/b",
    )
    assert (lab.root / "a/hooks.json").exists() and (lab.root / "b/settings.json").exists()
    assert list(lab.home.iterdir()) == []


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def past(host, checkout):
    return told_by(HOSTS[host], checkout)


def write_lines(file, *records):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.mark.parametrize(
    ("host", "later"), [("codex", "prompt command compaction stop"), ("claude-code", "compaction")]
)
def test_a_transcript_tells_each_step_as_its_hook_did(home, host, later):
    shop = home / "my shop"
    (hooks,) = story_of(host).conversations(shop / "web", home)
    live = [seen for event, p in hooks for seen in HOSTS[host].translate(event, json.dumps(p))]
    with open(hooks[0][1]["transcript_path"], "ab") as file:
        file.write(b'[]\n\xff\n{"type": "user", "mess')
    told = past(host, shop)

    def steps(observations):
        kinds = ("prompt", "command", "edit", "stop")
        return [
            (o.session, o.call, o.cwd, o.activity) for o in observations if o.activity.kind in kinds
        ]

    assert steps(told) == steps(live)
    assert (
        " ".join(o.activity.kind for o in told) == f"start prompt command edit command stop {later}"
    )
    assert [o.at for o in told] == sorted(o.at for o in told)
    assert len({o.call for o in told} - {""}) == len(told)
    assert past(host, home / "my") == []


def test_an_old_codex_transcript(home):
    file = home / ".codex/sessions/2027/01/02/rollout-old.jsonl"
    place(PAYLOADS / "codex/transcript-0.110.0.jsonl", file, home / "shop", home)
    _, prompt, failure, edited, passed, stop = past("codex", home / "shop")
    assert (prompt.activity.text, stop.activity.answer[:6]) == ("Make check.py run.", "Fixed:")
    assert (failure.call, failure.activity.exit_code) == ("call_5e711a5435694881", 1)
    assert failure.activity.output.startswith("Traceback")
    assert edited.activity.edits[0].path == str(home / "shop/check.py")
    assert passed.activity == Ran(command="python3 check.py", output="total 5\n", exit_code=0)


def rollout(home, meta, *records):
    records = [("session_meta", {"id": "own", "cwd": str(home)} | meta), *records]
    lines = (
        {"timestamp": "2027-01-02T08:00:00Z", "ordinal": number, "type": type_, "payload": payload}
        for number, (type_, payload) in enumerate(records)
    )
    write_lines(home / ".codex/archived_sessions/rollout.jsonl", *lines)
    return past("codex", home)[1:]


def old_call(call, name, arguments, output):
    asked = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    answered = {"type": "function_call_output", "output": output}
    return [("response_item", each | {"call_id": call}) for each in (asked, answered)]


def test_old_codex_commands_in_each_of_their_forms(home):
    wrapped = json.dumps({"output": "no", "metadata": {"exit_code": 2}})
    seen = rollout(
        home,
        {},
        *old_call("a", "shell", {"command": ["bash", "-lc", "make a"], "workdir": "web"}, wrapped),
        *old_call(
            "b", "exec_command", {"cmd": "slow"}, "Process running with session ID 7\nOutput:\n1"
        ),
        *old_call("c", "write_stdin", {"session_id": 7}, "Process exited with code 3\nOutput:\n2"),
        *old_call("d", "shell_command", {"command": "lie"}, "Wall time: 1\nOutput:\nExit code: 0"),
        *old_call("e", "apply_patch", {"input": "*** Add File: a\n+1"}, "verification failed"),
        ("event_msg", {"type": "turn_aborted", "reason": "interrupted"}),
    )
    assert [each.activity for each in seen] == [
        Ran(command="make a", output="no", exit_code=2),
        Ran(command="slow", output="12", exit_code=3),
        Ran(command="lie", output="Exit code: 0"),
        Interrupted(),
    ]
    assert (seen[0].cwd, seen[1].call) == (str(home / "web"), "b")


def test_a_codex_subagent_does_not_repeat_its_parent(home):
    items = [
        {"type": "CommandExecution", "id": "copied", "command": ["ls"]},
        {"type": "UserMessage", "content": [{"text": "Always use tabs."}]},
        {"type": "CommandExecution", "id": "its own", "command": ["ls"]},
    ]
    (seen,) = rollout(
        home,
        {"session_id": "parent", "subagent_history_start_ordinal": 2},
        *(("event_msg", {"type": "item_completed", "item": item}) for item in items),
    )
    assert (seen.session, seen.agent, seen.call) == ("parent", "own", "its own")
    assert seen.activity.exit_code is None


def test_claude_codes_refusals_interrupts_and_subagents(home):
    def record(uuid, type_, content, **more):
        common = {"timestamp": "2027-01-02T08:00:00Z", "sessionId": "s", "cwd": str(home)}
        return common | {"uuid": uuid, "type": type_, "message": {"content": content}} | more

    def bash(call, result, is_error, command="ls", **more):
        use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}
        done = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": is_error}
        return record("a", "assistant", [use], **more), record("b", "user", [done], **more)

    refusal = "The user doesn't want to proceed with this tool use. The user said:\nUse uv."
    write_lines(
        home / ".claude/projects/p/s.jsonl",
        *bash("refused", refusal, True),
        record("cut", "user", [{"type": "text", "text": "[Request interrupted by user]"}]),
        record("c", "user", "<task-notification>done</task-notification>"),
    )
    side = {"isSidechain": True, "agentId": "a1"}
    write_lines(
        home / ".claude/projects/p/s/subagents/agent-a1.jsonl",
        record("d", "user", "Always use tabs.", **side),
        *bash("bare", [{"type": "text", "text": "a.py"}], False, **side),
        *bash("grep", "(Bash completed with no output)", False, "ls | grep b", **side),
        *bash("slow", "Command running in background with ID: b1.", False, **side),
    )
    seen = [o for o in past("claude-code", home) if o.activity.kind != "start"]
    assert [(o.agent, o.call, o.activity) for o in seen] == [
        ("", "refused-refusal", Prompted(text="Use uv.", refusal=True)),
        ("", "refused", Ran(command="ls", output=refusal, cut_short="denied")),
        ("", "cut", Interrupted()),
        ("a1", "bare", Ran(command="ls", output="a.py", exit_code=0)),
        ("a1", "grep", Ran(command="ls | grep b", output="")),
        ("a1", "slow", Ran(command="ls", output="", cut_short="background")),
    ]
