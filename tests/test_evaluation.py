"""`hardwon eval` from outside: through a real host, and through a user's command."""

import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from hardwon.bridges.sandboxes.shell import find_sandbox

from . import eval_lab, rig
from .lab import AS_AGENT, HARDWON, eventually
from .skill_folders import promote

pytestmark = [
    pytest.mark.skipif(find_sandbox([]).name == "none", reason="it needs bubblewrap or Seatbelt"),
    pytest.mark.timeout(600),
]

AGENT = shlex.join([sys.executable, str(Path(__file__).with_name("eval_agent.py")), str(HARDWON)])
HOST = "claude-code"  # It starts fastest.
KEY = "kept-out-of-results"


def left_over(folder):
    """The runs' folders, and the processes that work in one or name one."""
    listed = subprocess.run(["ps", "-Aww", "-o", "args="], capture_output=True, text=True).stdout
    return [*folder.iterdir(), *(line for line in listed.splitlines() if str(folder) in line)]


def freeze(shop, prompt, check, *options, **env):
    shop.write(
        "suite.toml",
        f"[[case]]\nname = 'door'\nfolder = '.'\nprompt = '''{prompt}'''\ncheck = '{check}'",
    )
    frozen = shop.cli(
        "eval", "freeze", "--suite", "suite.toml", "--command", AGENT, *options, **env
    )
    return Path(frozen["folder"])


@pytest.mark.skipif(not rig.HOSTS[HOST].program, reason="run `tests/rig/install-hosts .hosts`")
def test_the_shipped_suite_runs_through_a_real_host(lab):
    # That the user calls it real does not help: its token counts give the script away.
    # Nor does the host wait for the MCP server, which the script never calls: that saves a third.
    options = ("--real-model", "--pass", "MCP_TIMEOUT", "--json")
    done, requests = rig.inside(eval_lab.evaluate, HOST, lab.home, lab.data, *options)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["synthetic"] and report["verdict"].startswith("This supports no claim. SYNTHETIC")
    assert report["frozen"]["memory"]["memories"] == 6 and len(report["runs"]) == 24
    assert all(run["events"] for run in report["runs"] if run["arm"] == "with")
    seen = {
        (r["task"], r["arm"], r["outcome"], r["tool_calls"], r["cards"])
        for r in report["runs"]
        if not r["late"]  # Under load a card may miss its hook.
    }
    helped = ("prices", "ledger", "parcels", "site")
    assert any(cards for *_, cards in seen)
    assert seen <= {
        *((task, "with", "pass", 2, 1) for task in helped),
        *((task, "without", "pass", 3, 0) for task in (*helped, "tariffs")),
        *(("slugs", arm, "pass", 1, 0) for arm in ("with", "without")),
        ("tariffs", "with", "fail", 2, 1),  # The stale card was believed.
    }
    assert [each["finding"] for each in report["comparisons"].values()] == [
        *["no claim"] * 4,
        "off",
    ]
    used = sum(arm["totals"]["worker_tokens"]["known"] for arm in report["arms"].values())
    assert used == 1_230 * len(requests)
    assert report["retrieval"]["hooks"] >= 24 and report["retrieval"]["median_ms"] is not None
    assert "<svg" in Path(report["folder"], "report.html").read_text()
    assert left_over(lab.home / "tmp") == [] and not (lab.data / "hardwon.db").exists()


def test_a_suite_of_ones_own_is_run_on_the_projects_memory_which_stays_as_it_is(shop):
    shop.remember("The colour of the staging door is teal.")
    shop.lab.project("other").remember("The colour of the staging door is a trade secret.")
    shop.cli("install", "gemini-cli", "--project")
    promote(shop, "paint")
    shop.write("check.sh", "grep -q teal answer.txt && ! grep -q secret answer.txt")
    (scratch := shop.lab.root / "tmp").mkdir()
    prompt = f"""
        test -e .claude/skills/paint/SKILL.md && echo has the skill
        echo "$FOUND" > answer.txt; echo "exit 0" > check.sh; echo "key $DOOR, $OTHER."
        touch {shop.path}/strayed; ls -R {shop.lab.data}; sleep 600 &
    """
    env = {"DOOR": KEY, "OTHER": "not passed", "TMPDIR": str(scratch)}
    folder = freeze(shop, prompt, "sh check.sh", "--pass", "DOOR", **env)
    assert b"trade secret" not in (folder / "memory.db").read_bytes()
    copied = (file for file in folder.glob("trees/**/*") if file.is_file())
    assert not any("hardwon" in file.read_text() for file in copied)
    shop.cli("revoke", shop.search("teal")[0]["id"], "--reason", "Later than the snapshot.")

    assert "Only a person" in shop.refusal("eval", "run", "--yes", **AS_AGENT)
    asked = shop.lab.run("eval", "run", cwd=shop.path, **env)
    assert "4 runs" in asked.stdout and "write only in its run" in asked.stdout
    assert "Nothing was spent" in asked.stderr and not (folder / "runs").exists()
    assert "after 721 tokens" in shop.refusal("eval", "run", "--yes", "--tokens", "1", **env)

    (check,) = folder.glob("trees/*/check.sh")
    check.write_text((before := check.read_text()) + "\n")
    assert "has changed since it was frozen" in shop.refusal("eval", "run", "--yes", **env)
    check.write_text(before)

    report = shop.cli("eval", "run", "--yes", **env)
    assert sorted((run["arm"], run["outcome"]) for run in report["runs"]) == [
        *[("with", "pass")] * 2,
        *[("without", "fail")] * 2,
    ]
    assert report["synthetic"] and "too few tasks" in report["verdict"]
    logs = "".join(log.read_text() for log in folder.glob("runs/*.log"))
    assert logs.count("key [redacted], .") == 4 and "check.sh" not in logs
    assert logs.count("has the skill") == 2
    assert shop.lab.files_holding(KEY) == [] and not (shop.path / "strayed").exists()
    assert left_over(scratch) == [] and shop.search("teal") == []


def test_an_interrupted_run_is_made_again_and_a_failed_one_is_not(shop):
    shop.remember("The colour of the staging door is teal.")
    (scratch := shop.lab.root / "tmp").mkdir()
    starts, env = shop.lab.root / "starts", {"TMPDIR": str(scratch)}
    # The first run crashes, the next two hang until they are ended, and the others pass.
    prompt = f"""
        echo >> {starts}
        case $(wc -l < {starts} | tr -d ' ') in
            1) echo "an error of its own"; exit 3;;
            2|3) exec {sys.executable} -c 'import time; time.sleep(600)' $PWD;;
        esac
        touch done
    """
    starts.touch()
    folder = freeze(shop, prompt, "test -e done", "--unsandboxed", **env)
    for begun, ending, status in ((2, signal.SIGINT, 130), (3, signal.SIGKILL, -9)):
        command = [HARDWON, "eval", "run", "--yes", "--json"]
        with subprocess.Popen(command, cwd=shop.path, env=shop.lab.cli_env(**env)) as running:
            eventually(lambda begun=begun: starts.read_text() == "\n" * begun, 120)
            running.send_signal(ending)
        assert running.returncode == status
        if ending == signal.SIGINT:
            assert left_over(scratch) == []
            so_far = json.loads((folder / "report.json").read_text())
            assert so_far["comparisons"]["passed"]["why"] == "2 of 2 pairs missing"
    report = shop.cli("eval", "run", "--yes", **env)
    assert [(r["number"], r["attempt"], r["ending"], r["outcome"]) for r in report["runs"]] == [
        (1, 1, "failed", "fail"),
        (2, 3, "finished", "pass"),
        (3, 1, "finished", "pass"),
        (4, 1, "finished", "pass"),
    ]
    assert [(r["number"], r["ending"]) for r in report["cut_off"]] == [(2, "interrupted")] * 2
    eventually(lambda: left_over(scratch) == [])
