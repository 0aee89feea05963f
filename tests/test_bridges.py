"""Recorded payloads, and each host's settings."""

import json
from pathlib import Path

import pytest

from hardwon.bridges.hosts import HOSTS
from hardwon.protocol.events import Edit

PAYLOADS = Path(__file__).with_name("payloads")
THEIRS = {
    "model": "日本",
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "check-hardwon-hooks.sh"}]}],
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
def test_unknown_events_tools_and_fields_are_ignored(host):
    payload = recorded(host, "08-PostToolUse")
    assert translate(host, payload | {"hook_event_name": "Novel"}) == []
    assert translate(host, payload | {"tool_name": "mcp__a__b", "tool_response": []}) == []
    assert translate(host, payload | {"novel": [1]}) == translate(host, payload)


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
        Edit(path="a.py", added=("one",), created=True),
        Edit(path="b.py"),
        Edit(path="d.py", removed=("two",), added=("three",)),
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
    theirs, ours = json.loads(once)["hooks"]["Stop"]
    assert [theirs] == THEIRS["hooks"]["Stop"] and " -I -S " in ours["hooks"][0]["command"]
    assert "already" in lab.ok("install", host) and real.read_bytes() == once
    lab.ok("uninstall", host)
    assert real.read_bytes() == saved.encode()
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("command", ["install", "uninstall"])
@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ('{"a": 1,\n "hooks": {', "line 2, column 12"),
        ('{"hooks": {"Stop": 1}}', "$.hooks"),
        ("[]", "object"),
    ],
)
def test_broken_settings_are_named_and_left_alone(lab, command, broken, cause):
    file = lab.settings["claude-code"]
    file.parent.mkdir()
    file.write_text(broken)
    done = lab.run(command, "claude-code")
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
