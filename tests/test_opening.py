"""The step that opens the console from a host, and what its caller is never told."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import pytest
import yaml

from hardwon.bridges.hosts import HOSTS
from hardwon.bridges.settings import console_step
from hardwon.console.install.hook_command import setup_for

from .fake_browser import FakeBrowser
from .lab import AS_AGENT, children, eventually


def keeper(lab):
    return int((lab.data / "consoles/supervisor.lock").read_text())


def is_gone(pid):
    return pid not in children(None)


def dsh_command(project):
    """What its plugin answers. DSH itself runs in another folder."""
    lab, host = project.lab, Path(__file__).with_name("fake_host.mjs")
    record = {"event": "/hardwon-console", "session": {"id": "s", "cwd": str(project.path)}}
    command = [shutil.which("node"), host, "dsh", lab.home / ".dsh/hardwon/index.mjs"]
    return json.loads(
        subprocess.check_output(command, input=json.dumps([record]), env=lab.env, text=True)
    )


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_an_agent_opens_the_users_browser_and_learns_nothing(shop):
    lab = shop.lab
    users, agents = FakeBrowser(lab.root / "firefox"), FakeBrowser(lab.root / "xdg-open")
    lab.ok("install", "dsh", BROWSER=str(users.program))
    own = AS_AGENT | {"BROWSER": str(agents.program), "DISPLAY": ":9"}
    own["PATH"] = f"{lab.root}:{os.defpath}"
    lab.ok("install", "codex", **own)

    said = lab.ok("open", cwd=shop.path, **own)
    (first,) = eventually(users.visits)
    assert said == f"Hardwon's console for {shop.path} is open in your browser.\n"
    assert str(shop.path) in first["page"] and "read-only" not in first["page"]
    assert first["token"] not in first["given"] and lab.files_holding(first["token"]) == []

    other, pid = lab.project("blog"), keeper(lab)
    assert shop.cli("open", **own) == {"opened": str(shop.path)}
    eventually(lambda: len(users.visits()) == 2)
    assert dsh_command(other)["text"].endswith(f"{other.path} is open in your browser.")
    _, again, elsewhere = eventually(lambda: len(seen := users.visits()) == 3 and seen)
    assert again["url"] == first["url"] and keeper(lab) == pid
    assert str(other.path) in elsewhere["page"] and elsewhere["token"] != first["token"]
    assert agents.visits() == []

    # A host may allow the command as a prefix, so no further word may name another folder.
    assert lab.run("open", str(lab.data), str(lab.root), cwd=shop.path).returncode == 2
    lab.ok("stop")
    eventually(lambda: is_gone(pid))
    with pytest.raises(URLError):
        urlopen(first["url"])


def test_with_no_browser_it_says_what_to_run_and_the_console_leaves_when_idle(shop):
    assert "hardwon web --no-open" in shop.refusal("open", SSH_CONNECTION="10.0.0.2 5 10.0.0.1 22")
    shop.lab.configure("idle_exit_s = 1")
    assert "No browser was found. Run `hardwon web`" in shop.refusal("open")
    assert not list(shop.lab.data.glob("*.html"))
    eventually(lambda: is_gone(keeper(shop.lab)))


@pytest.mark.parametrize("change", ["upgrade", "uninstall"])
def test_the_console_leaves_with_its_program(shop, change):
    lab = shop.lab
    shop.refusal("open")
    pid = keeper(lab)
    if change == "upgrade":
        program = [sys.executable, "-I", "-m", "hardwon.console.main"]
        (lab.data / "launcher").write_text("\0".join([*program, "supervise", str(lab.data)]))
    else:
        lab.ok("uninstall", "--yes")
    eventually(lambda: is_gone(pid))


def test_each_host_gets_a_step_that_allows_that_command_alone_and_loses_it_again(lab):
    lab.ok("install", *HOSTS)
    (claude,) = lab.home.glob(".claude/commands/*")
    _, head, body = claude.read_text().split("---\n")
    line = body.split("`")[1]
    assert line.endswith(f"hardwon open {lab.data}")
    assert yaml.safe_load(head)["allowed-tools"] == [f"Bash({line})"]
    gemini = tomllib.loads((lab.home / ".gemini/commands/hardwon-console.toml").read_text())
    assert gemini["prompt"].startswith(f"!{{{line}}}")
    assert f'"open", "{lab.data}"]' in (lab.home / ".codex/rules/hardwon.rules").read_text()
    lab.ok("uninstall", "--yes")
    assert list(lab.home.iterdir()) == []


@pytest.mark.parametrize("name", ["a`b", "a}b", "$1", "$ARGUMENTS", "a*", "a\nb"])
def test_a_path_that_a_host_would_rewrite_is_left_out_of_its_template(tmp_path, name):
    assert console_step.line(setup_for(tmp_path / name, "")) == "hardwon open"
