"""The real Codex and the real Claude Code, on a scripted model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from .lab import HARDWON

RIG = Path(__file__).with_name("rig")
HOSTS = Path(os.environ.get("HARDWON_RIG_HOSTS") or RIG.parents[1] / ".hosts")
REAL_ENVIRONMENT = dict(os.environ)  # The rig checks that it is not given the real home.

pytestmark = pytest.mark.skipif(
    not all((HOSTS / "node_modules/.bin" / name).exists() for name in ("codex", "claude")),
    reason="Codex and Claude Code are not installed: run `tests/rig/install-hosts .hosts`",
)

FILES = {
    "app.py": "from build_info import VERSION\nprint('ready', VERSION)\n",
    "report.py": "import build_info\n",
    "stamp.sh": "echo 'VERSION = 7' > build_info.py\n",
}


def drive(shop, host, *steps):
    """Run one conversation. Returns the model's requests: the result of step N is in N + 1."""
    return play(shop, host, [{"prompt": "Get on with it.", "steps": [*steps, {"say": "Done."}]}])


def play(shop, host, turns):
    story, out = shop.lab.root / "story.json", shop.lab.root / "rig"
    story.write_text(json.dumps({"files": FILES, "turns": turns}))
    options = ["--hosts", HOSTS, "--home", shop.lab.home, "--project", shop.path, "--out", out]
    options += ["--script", story, "--env", "PYTHONDONTWRITEBYTECODE=1"]
    if host == "codex":
        options.append("--arg=--dangerously-bypass-hook-trust")
    done = subprocess.run(
        [sys.executable, RIG / "drive.py", host, *options],
        env=REAL_ENVIRONMENT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    requests = map(json.loads, (out / "requests.jsonl").read_text().splitlines())
    return [json.dumps(request["body"]) for request in requests if not request["side"]]


@pytest.mark.parametrize(("teacher", "pupil"), [("codex", "claude-code"), ("claude-code", "codex")])
def test_a_fix_from_one_host_is_in_the_others_next_request(lab, teacher, pupil):
    shop = lab.project()  # No supervisor runs: the first host's hook starts it.
    steps = ("python3 app.py", "ls", "sh stamp.sh", "python3 app.py")
    taught = drive(shop, teacher, *({"shell": step} for step in steps))
    assert not any("[hardwon]" in request for request in taught)
    assert shop.settle().memories == 1

    (shop.path / "build_info.py").unlink()
    before, after = drive(shop, pupil, {"shell": "python3 report.py"})
    assert "[hardwon]" not in before
    assert "That error was gone after: `sh stamp.sh`" in after and f"in {teacher}" in after
    assert (shop.status().cards, shop.status().lost) == (1, {})


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_edits_folders_and_hidden_exit_codes_are_read_from_the_real_payloads(shop, host):
    shop.write("web/check.py", "import nowhere\nprint('3 passed')\n")
    drive(
        shop,
        host,
        {"shell": "cd web && python3 check.py 2>&1 | tail -5"},
        {"edit": {"path": "web/check.py", "old": "import nowhere", "new": "import os"}},
        {"shell": f"cd {shop.path}/web && python3 check.py"},
    )
    (found,) = shop.search("nowhere")
    assert found["body"]["command"] == "cd web && python3 check.py"
    assert found["body"]["fix"] == {
        "steps": [{"path": "web/check.py", "removed": ["import nowhere"], "added": ["import os"]}]
    }


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_a_note_from_the_agents_shell_is_only_a_candidate(shop, host):
    drive(shop, host, {"shell": f"HARDWON_HOME={shop.lab.data} {HARDWON} remember 'Use tabs.'"})
    (note,) = shop.search("tabs")
    assert (note["tier"], note["origin"]) == ("candidate", "agent")


def mcp_call(host, tool, **arguments):
    if host == "claude-code":
        return {"tool": f"mcp__hardwon__{tool}", "input": arguments}
    return {
        "tool": "exec",
        "input": f"text(await tools.mcp__hardwon__{tool}({json.dumps(arguments)}));",
    }


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_the_model_searches_and_reads_through_mcp(shop, host):
    note = shop.load({"key": "a", "title": "The replica", "text": "It lags by two seconds."})["a"]
    *_, searched, read, context = drive(
        shop,
        host,
        {"shell": "sleep 3"},  # A host starts its servers beside the first request.
        mcp_call(host, "knowledge_search", query="replica"),
        mcp_call(host, "knowledge_read", id=note),
        mcp_call(host, "session_context"),
    )
    assert note in searched and "two seconds" not in searched and "two seconds" in read
    assert "Goal:" in context and "Goal:" not in read


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_a_constraint_is_in_the_first_request_after_two_compactions(shop, host):
    first = {"prompt": "Tidy up. Never rename the public columns.", "steps": [{"say": "Fine."}]}
    if host == "codex":
        full = {
            "prompt": "More.",
            "steps": [{"shell": "true", "input_tokens": 900_000}, {"say": "Done."}],
        }
        turns = [first, full, full]
    else:
        compact = {"prompt": "/compact", "steps": [{"say": "<summary>Some tidying.</summary>"}]}
        more = {"prompt": "More.", "steps": [{"say": "Done."}]}
        turns = [first, compact, more, compact, more]
    last = play(shop, host, turns)[-1]
    assert r"earlier in this conversation:\n  Never rename the public columns." in last
    assert shop.status().cards == 2


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_a_subagent_starts_with_the_cards_for_its_task(shop, host):
    shop.cli("remember", "get_read_session() lags by two seconds.")
    task = "Look into get_read_session."
    if host == "codex":
        steps = [
            {
                "tool": "spawn_agent",
                "namespace": "collaboration",
                "input": {"task_name": "look", "message": task},
            },
            {"shell": "sleep 3"},
            {"shell": "sleep 3"},
        ]
    else:
        arguments = {"description": "Look", "prompt": task, "subagent_type": "general-purpose"}
        steps = [
            {"tool": "Agent", "input": arguments | {"run_in_background": False}},
            {"say": "Looked."},
        ]
    first, *later = drive(shop, host, *steps)
    assert "two seconds" not in first and any("two seconds" in request for request in later)


def test_claude_code_passes_on_the_handle_for_a_server_that_has_no_id(shop):
    state = shop.lab.home / ".claude.json"
    state.write_text(state.read_text().replace('"claude-code"', '"codex"'))
    call = mcp_call("claude-code", "session_context")
    *_, before, after = drive(shop, "claude-code", {"shell": "sleep 3"}, call)
    assert "handle is h_" in after and "handle is h_" not in before


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_enforce_stops_a_write_outside_the_approved_folder_and_not_one_inside(shop, host):
    for name in ("src/inside.py", "outside.py"):
        shop.write(name, "old = 1\n")
    shop.cli("task", "set", "Rename the variable.", "--path", "src")
    shop.cli("guard", "enforce")
    shop.cli("guard", "approve")
    edits = [
        {"edit": {"path": name, "old": "old = 1", "new": "new = 1"}}
        for name in ("outside.py", "src/inside.py")
    ]
    steps = [*edits, {"shell": "echo 'new = 1' > outside.py"}, {"say": "Done."}]
    first, *_, last = play(shop, host, [{"prompt": "Continue.", "steps": steps}])
    assert (shop.path / "outside.py").read_text() == "old = 1\n"
    assert (shop.path / "src/inside.py").read_text() == "new = 1\n"
    assert "Rename the variable." in first
    assert (
        "outside.py is outside the approved folders" in last
        and "no approved rule covers Bash" in last
    )

    shop.lab.stop()
    shop.lab.configure("broken")
    steps = [
        {"edit": {"path": "src/inside.py", "old": "new = 1", "new": "newer = 1"}},
        {"say": "Done."},
    ]
    assert "cannot be reached" in play(shop, host, [{"prompt": "Continue.", "steps": steps}])[-1]
    assert (shop.path / "src/inside.py").read_text() == "new = 1\n"


@pytest.mark.parametrize("host", ["codex", "claude-code"])
def test_the_model_declares_a_task_disputes_a_card_and_is_told(shop, host):
    note = shop.remember("report.py needs the replica.")
    *_, last = drive(
        shop,
        host,
        {"shell": "sleep 3; cat report.py"},
        mcp_call(host, "task_update", goal="Check the report.", mode="analysis"),
        mcp_call(host, "case_feedback", kind="counterexample", id=note, text="It has none."),
        {"shell": "true"},
    )
    assert f"Notice: {note} is disputed" in last
    assert shop.cli("task")["goal"] == "Check the report."
