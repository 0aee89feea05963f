"""Installing, checking and upgrading, as a user would."""

import json
import os
import pty
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from hardwon.bridges.hosts import HOSTS

from .lab import HARDWON, children, eventually, ids, missing

ROOT = Path(__file__).parents[1]
REAL = dict(os.environ)  # For the way to the package index.


def fake_program(lab, name, version):
    (file := lab.root / "bin" / name).parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\necho '{version}'\n")
    file.chmod(0o755)
    lab.env["PATH"] = f"{file.parent}:{os.defpath}"


def answering(lab, key, *args):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [HARDWON, *args], env=lab.cli_env(), stdin=theirs, stdout=theirs, stderr=theirs
    ) as command:
        said = b""
        while b"[y/N]" not in said:
            said += os.read(ours, 65536)
        os.write(ours, key + b"\n")
    os.close(ours), os.close(theirs)
    return command.returncode, said.decode()


def findings(shop, *options):
    done = shop.lab.run("doctor", "--json", *options, cwd=shop.path)
    found = json.loads(done.stdout)["findings"]
    assert done.returncode == any(each["level"] == "fault" for each in found)
    assert all(each["remedy"] for each in found if each["level"] != "ok")
    return "\n".join(f"{each['level']} {each['text']}" for each in found)


def test_with_no_host_named_it_finds_them_shows_the_change_and_asks(lab):
    assert "No host was found" in lab.run("install").stderr
    fake_program(lab, "codex", "1.0")
    lab.settings["claude-code"].parent.mkdir()
    lab.settings["claude-code"].write_text(
        theirs := '{\n  "env": {"KEY": "hunter2"},\n  "model": "x"\n}\n'
    )
    diff = lab.ok("install", "--dry-run")
    assert f"+++ {lab.settings['codex']}" in diff and "PostToolUseFailure" in diff
    assert "add --yes" in lab.run("install").stderr and answering(lab, b"n", "install")[0] == 1
    assert not lab.settings["codex"].exists() and lab.settings["claude-code"].read_text() == theirs

    code, said = answering(lab, b"y", "install")
    assert code == 0 and "for codex, claude-code?" in said and lab.settings["codex"].exists()
    assert [file.read_text() for file in lab.data.glob("backups/settings/*")] == [theirs]
    lab.ok("uninstall", "--yes")
    assert [path.name for path in lab.home.rglob("*")] == [".claude", "settings.json"]


def test_one_file_that_does_not_parse_leaves_all_hosts_as_they_are(lab):
    (lab.home / ".claude.json").write_text("{\n,")
    assert ".claude.json, line 2" in lab.run("install", "codex", "claude-code").stderr
    assert [path.name for path in lab.home.iterdir()] == [".claude.json"]


def test_uninstall_keeps_a_link_made_since_and_finds_what_is_not_on_record(lab):
    lab.ok("install", "claude-code")
    real = lab.settings["claude-code"].rename(lab.root / "dotfiles.json")
    lab.settings["claude-code"].symlink_to(real)
    lab.ok("uninstall", "--yes")
    assert lab.settings["claude-code"].is_symlink() and json.loads(real.read_text()) == {}
    lab.ok("install", "claude-code")
    (lab.data / "installed.json").unlink()
    lab.ok("uninstall", "--yes")
    assert json.loads(real.read_text()) == {}


def test_for_one_repository(lab):
    (sub := lab.root / "shop/sub").mkdir(parents=True)
    lab.git(sub.parent, "init", "-q")
    lab.ok("install", "--project", "claude-code", "codex", cwd=sub)
    assert (sub.parent / ".claude/settings.local.json").exists() and (
        sub.parent / ".codex/hooks.json"
    ).exists()
    assert [path.name for path in lab.home.iterdir()] == [".claude.json"]
    assert "its hook reaches" in lab.ok("doctor", cwd=sub)
    lab.ok("uninstall", "--project", "--yes", cwd=sub)
    assert sorted(path.name for path in sub.parent.iterdir()) == [".git", "sub"]
    lab.ok("install", "codex")
    assert "for all projects already" in lab.run("install", "--project", "codex", cwd=sub).stderr


def test_doctor_runs_the_hooks_records_nothing_and_names_what_is_wrong(shop):
    lab = shop.lab
    assert "ok codex: its hook reaches" in (found := findings(shop)) and "fault" not in found
    assert "ok The MCP server" in found and "advice codex: `codex` is not on PATH" in found
    assert (shop.status().events, shop.status().lost) == (0, {})
    fake_program(lab, "codex", "codex-cli 9.1")
    shop.codex().raw("PostToolUse", b'{"cwd": 7}')
    shop.chat().start()
    found = findings(shop)
    assert "fault codex: it will not run the hooks" in found
    assert "codex: no event has come" not in found  # Its remedy would be the same once more.
    assert (
        "codex codex-cli 9.1: 1 payload could not be read" in found
        and "claude-code: its last event" in found
    )
    lab.configure("typo = 1")
    assert "fault The supervisor cannot start" in findings(shop)


def test_a_lost_interpreter_costs_no_card_and_doctor_mends_it(shop):
    shop.learn("pip install pyyaml")
    real = os.path.realpath(sys.executable)
    for file in (shop.lab.settings["claude-code"], shop.lab.data / "installed.json"):
        file.write_text(file.read_text().replace(real, "/gone/python3"))
    assert "pyyaml" in shop.meet()
    assert "/gone/python3, is gone" in findings(shop) and "fault" not in findings(shop, "--fix")
    (shop.lab.data / "launcher").write_text("/gone/hardwon")
    assert "fault The hook client" in findings(shop) and "fault" not in findings(shop, "--fix")


def test_doctor_rebuilds_the_index_and_sets_a_damaged_database_aside(shop):
    note, file = shop.remember("The replica lags."), shop.lab.data / "hardwon.db"
    shop.cli("forget", shop.remember("Something to erase."), "--yes")
    assert "fault" not in findings(shop)
    shop.lab.stop()
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("INSERT INTO search (search) VALUES ('delete-all')")
    assert "fault The text index" in findings(shop) and "fault" not in findings(shop, "--fix")
    assert [m["id"] for m in shop.search("replica")] == [note]

    shop.lab.stop()
    file.write_bytes(rubbish := b"not a database" * 500)
    shop.chat().start()
    assert "is damaged" in findings(shop) and "fault" not in findings(shop, "--fix")
    (aside,) = shop.lab.data.glob("backups/*damaged.db")
    assert aside.read_bytes() == rubbish and shop.settle().events == 1


def test_after_an_upgrade_behind_a_link_the_next_hook_replaces_the_supervisor(lab):
    def release(version):
        (folder := lab.root / version).mkdir()
        shutil.copy(HARDWON, folder)
        (link := lab.root / "hardwon").unlink(missing_ok=True)
        link.symlink_to(folder / "hardwon")
        return link

    subprocess.run(
        [release("1"), "install", "codex", "claude-code"],
        env=lab.cli_env(),
        check=True,
        capture_output=True,
    )
    shop = lab.project()
    shop.learn("pip install pyyaml")
    old, (client,) = shop.status().pid, lab.data.glob("*.pyc")
    os.utime(client, (0, 0))
    release("2")
    shutil.rmtree(lab.root / "1")
    card = shop.chat().fails("python app.py", missing("yaml"))
    eventually(lambda: old not in children(None))
    new = shop.settle()
    assert (new.events, new.lost) == (4, {}) and client.stat().st_mtime > 0
    assert ids(card or shop.meet()) and shop.cli("status")["pid"] == new.pid


@pytest.mark.skipif(
    not os.environ.get("HARDWON_TEST_BUILDS"),
    reason="it builds and downloads: set HARDWON_TEST_BUILDS=1",
)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout(lab, source):
    def uv(*args, check=True):
        tools = {
            "UV_TOOL_DIR": str(lab.root / "tools"),
            "UV_TOOL_BIN_DIR": str(lab.root / "bin"),
            "HARDWON_HOME": str(lab.data),
        }
        command = [REAL.get("UV") or "uv", *args]
        return subprocess.run(
            command,
            cwd=lab.root,
            env=REAL | tools | {"CODEX_HOME": str(lab.home / ".codex")},
            check=check,
            capture_output=True,
            text=True,
        )

    def run(*args):
        return subprocess.run(
            [lab.root / "bin/hardwon", *args],
            cwd=lab.root,
            env=lab.cli_env(),
            check=True,
            capture_output=True,
            text=True,
        ).stdout

    leftovers = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "catalogue.json")
    repository = shutil.copytree(ROOT, lab.root / "source", ignore=leftovers)
    for command in ("init -q", "add .", "commit -qm release"):
        lab.git(repository, *command.split())
    wanted = f"git+{repository.as_uri()}"
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", ".", "source")
        (wanted,) = map(str, lab.root.glob("*.whl"))
        with zipfile.ZipFile(wanted) as wheel:
            shipped = {name.removeprefix("hardwon/") for name in wheel.namelist()}
        files = (
            f
            for layer in ("storage", "bridges", "console")
            for f in (repository / layer).rglob("*")
            if f.is_file()
        )
        assert {file.relative_to(repository).as_posix() for file in files} <= shipped
        refused = uv(
            "tool",
            "run",
            "--python",
            sys.executable,
            "--from",
            wanted,
            "hardwon",
            "install",
            "codex",
            check=False,
        )
        assert refused.returncode == 1 and "`uv tool install file://" in refused.stderr
    uv("tool", "install", "--python", sys.executable, wanted)
    assert "That error was gone after" in run("demo")
    run("install", *HOSTS)
    shop = lab.project()
    shop.learn("pip install pyyaml")
    old = shop.status().pid
    if source == "wheel":
        uv("tool", "install", "--reinstall-package", "hardwon", "--python", sys.executable, wanted)
        assert "pyyaml" in shop.meet() and shop.status().pid != old
        assert run("doctor").count("its hook reaches") == len(HOSTS)
    assert "pyyaml" in shop.meet()
    run("uninstall", "--yes")
    assert [path for path in lab.home.rglob("*") if path.is_file()] == []
