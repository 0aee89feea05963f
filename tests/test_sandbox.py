"""What a run is given of its start, and what its commands can reach."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import trio

from hardwon.actors.skills import starts, trees
from hardwon.bridges.sandboxes import confinement
from hardwon.bridges.sandboxes.shell import LARGEST_OUTPUT, Shell, find_sandbox
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.memory import Body
from hardwon.protocol.runs import Start
from hardwon.protocol.skill_text import render

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the commands are POSIX's")
SYSTEM = ["/usr/bin", "/bin"]


def plant(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755 if text.startswith("#!") else 0o644)
    return folder


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path.resolve() / "home"))
    (home / "data/run/work").mkdir(parents=True)
    return home


@pytest.fixture
def work(home):
    return home / "data/run/work"


@pytest.fixture
def sandbox(home):
    if (found := find_sandbox([home / "data", home / "tools/lib/private"])).name == "none":
        pytest.skip("no sandbox works here")
    return found


async def test_a_command_sees_its_tools_and_its_folder_and_writes_only_there(
    sandbox, home, work, monkeypatch
):
    secrets = [
        "notes",
        ".local/share/keys",
        "data/db",
        "data/bin/x",
        "tools/credentials",
        "tools/lib/private/x",
        "shop/cases.toml",
    ]
    plant(
        home,
        dict.fromkeys(secrets, "SECRET")
        | {"shop/.git/HEAD": "", "shop/bin/x": "", "tools/lib/word": "hello"},
    )
    plant(home, {"tools/bin/greet": f"#!/bin/sh\ncat {home}/tools/lib/word", ".local/bin/x": ""})
    (home / ".local/bin/greet").symlink_to(home / "tools/bin/greet")
    (home / ".local/bin/notes").symlink_to(home / "notes")
    monkeypatch.setenv("API_TOKEN", "SECRET")
    folders = ("", ".local", ".local/bin", "data/bin", "shop", "shop/bin")
    path = [str(Path(sys.executable).parent), *(str(home / each) for each in folders), ".", *SYSTEM]
    reads = [f"cat {home / name}" for name in (*secrets, ".local/bin/notes")]
    writes = [
        f"echo x > {home / name}"
        for name in ("new", "notes", "tools/lib/word", "data/run/start.json")
    ]
    own = 'echo ok > made && echo ok > "$HOME/a" && echo ok > "$TMPDIR/b" && greet && python -c "import trio; print(6 * 7)"'
    code, output = await sandbox.run("; ".join([*reads, "env", *writes, own]), work, path, 60)
    assert (code, output[-8:]) == (0, "hello42\n") and "SECRET" not in output
    assert (work / "made").read_text() == "ok\n" and (home / "notes").read_text() == "SECRET"
    assert not (home / "new").exists() and os.listdir(work.parent) == ["work"]


async def test_a_python_project_is_imported_from_its_copy(sandbox, work):
    plant(work, {"pyproject.toml": "", "src/hardwon/__init__.py": "print('the copy')"})
    for each in (sandbox, Shell("none")):
        done = await each.run(
            "python -c 'import hardwon'", work, [os.path.dirname(sys.executable)], 60
        )
        assert done == (0, "the copy\n")


async def test_a_server_on_loopback_is_reached_only_with_no_sandbox(sandbox, work):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = (
            f"python -c 'import socket; socket.create_connection({server.getsockname()})'".replace(
                "'127.0.0.1'", '"127.0.0.1"'
            )
        )
        path = [str(Path(sys.executable).parent), *SYSTEM]
        code, output = await sandbox.run(command, work, path, 60)
        assert code == 1 and "[Errno" in output
        assert await Shell("none").run(command, work, path, 60) == (0, "")


@pytest.mark.skipif(sys.platform != "linux", reason="it needs flock")
@pytest.mark.parametrize("confined", [True, False])
@pytest.mark.parametrize("then", ["exit 3", "sleep 600"])
async def test_no_process_outlives_an_exit_or_a_cancellation(request, work, confined, then):
    import fcntl

    sandbox = request.getfixturevalue("sandbox") if confined else Shell("none")
    os.mkfifo(work / "ready")
    line = f"exec 9>lock; flock 9; setsid sleep 600 & echo > ready; {then}"
    async with trio.open_nursery() as nursery:
        nursery.start_soon(sandbox.run, line, work, SYSTEM, 60)
        await trio.to_thread.run_sync((work / "ready").read_text, abandon_on_cancel=True)
        if then != "exit 3":
            nursery.cancel_scope.cancel()
    lock = os.open(work / "lock", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Any that is left would hold it.
    os.close(lock)


async def test_output_and_time_are_bounded_and_a_broken_sandbox_is_no_failed_command(sandbox, work):
    code, output = await sandbox.run("yes", work, SYSTEM, 60)
    assert code is None and len(output) < LARGEST_OUTPUT + 100 and "printed over" in output
    assert (await sandbox.run("sleep 600", work, SYSTEM, 0.1)).code is None
    assert await sandbox.run("echo 一; echo 'bwrap: 二' >&2; exit 7", work, SYSTEM, 60) == (
        7,
        "一\nbwrap: 二\n",
    )
    with pytest.raises(HardwonError, match="could not be started"):
        await sandbox.run("true", work.with_name("gone"), SYSTEM, 60)


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is Linux's")
def test_a_sandbox_that_is_installed_but_does_not_work_is_none(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(plant(tmp_path, {"bwrap": "#!/bin/sh\nexit 1"})))
    assert find_sandbox([]).name == "none"


def test_the_seatbelt_profile_holds_no_path_and_allows_no_network(home, work):
    odd = plant(home / 'a") (allow default', {"x": ""})
    _, profile, *given = confinement.seatbelt([work], [str(odd)], [home / "data"])
    values = dict(each.split("=", 1) for each in given[1::2])
    rules = {values[line.split('"')[1]]: line for line in profile.splitlines() if "param" in line}
    assert "network" not in profile and str(home) not in profile and "(deny default)" in profile
    assert list(rules)[-4:] == [str(each) for each in (home, odd, home / "data", work)]
    assert [path for path, line in rules.items() if "file-write" in line] == [str(work)]


def git(folder, *words):
    named = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words]
    return subprocess.check_output(named, cwd=folder, text=True, stderr=subprocess.DEVNULL).strip()


def given(start, into, ignored=()):
    starts.copy(start, ignored, into)
    return sorted(entry.path for entry in trees.on_disk(str(into)))


def test_a_start_leaves_out_what_is_private_ignored_or_ours_and_git_starts_nothing(home):
    skill = render(
        Body(kind="skill", title="ship", conditions="When shipping", conclusion="Ship."),
        "m_12345678",
        1,
    )
    kept = {
        ".gitignore": "build/\n*.log\n",
        ".gitattributes": "*.txt filter=x\n",
        "run.sh": "#!/bin/sh",
        "src/说明.txt": "a",
        ".claude/skills/theirs/SKILL.md": "Theirs",
    }
    shop = plant(
        home / "shop",
        kept
        | {
            ".env": "A=1",
            "cases.toml": "",
            "vault/a": "",
            "build/fixture/a.log": "",
            "b.log": "",
            ".claude/skills/ship/SKILL.md": skill,
        },
    )
    for name, target in {
        "in": "src/说明.txt",
        "out": "../data",
        "far": str(home),
        "round": "src/../..",
    }.items():
        (shop / name).symlink_to(target)
    git(shop, "init")
    git(shop, "add", ".")
    git(shop, "commit", "-m", "Begin")
    for setting in ("core.fsmonitor", "filter.x.smudge", "filter.x.clean"):
        git(shop, "config", setting, f"touch {home}/started")
    os.mkfifo(shop / "pipe")
    now = Start(folder=str(shop), without=(str(shop / "cases.toml"),))
    then = Start(folder=now.folder, without=now.without, commit=git(shop, "rev-parse", "HEAD"))
    for name, start in {"now": now, "then": then}.items():
        assert given(start, home / name, ["vault"]) == sorted([*kept, "in"])
        assert (
            os.access(home / name / "run.sh", os.X_OK) and (home / name / "in").read_text() == "a"
        )
        assert [
            starts.holds(start, path) for path in ("./src", "run.sh", "run", ".env", "../data")
        ] == [True, True, False, False, False]
    assert given(Start(folder=str(shop / "build/fixture")), home / "ignored") == ["a.log"]
    assert given(Start(folder=str(shop / "src"), commit="HEAD"), home / "part") == ["说明.txt"]
    assert given(Start(), home / "empty") == []

    seen = [starts.hash_of(now, ["vault"])]
    plant(
        shop,
        {".agents/skills/ship/SKILL.md": skill, "c.log": "", ".env": "A=2", "cases.toml": "new"},
    )
    assert starts.hash_of(now, ["vault"]) == starts.hash_of(then, ["vault"]) == seen[0]
    git(plant(shop / "inner", {".gitignore": "x", "x": ""}), "init")
    for change in (
        lambda: None,
        lambda: plant(shop, {"src/说明.txt": "b"}),
        lambda: (shop / "run.sh").chmod(0o644),
        (shop / "out_dir").mkdir,
    ):
        change()
        seen.append(starts.hash_of(now, ["vault"]))
    assert len(set(seen)) == 5 and starts.hash_of(then, ["vault"]) == seen[0]
    assert starts.holds(now, "inner/.gitignore") and not starts.holds(now, "inner/x")
    assert not (home / "started").exists()


def test_a_start_that_is_gone_or_too_large_is_refused(home, monkeypatch):
    git(shop := plant(home / "shop", {"a": "", "b": ""}), "init")

    def refusal(ignored=(), **start):
        with pytest.raises(HardwonError) as raised:
            starts.hash_of(Start(**{"folder": str(shop)} | start), ignored)
        return str(raised.value)

    assert "the folder is gone" in refusal(folder=str(home / "nowhere"))
    assert "the commit is gone" in refusal(commit="0123abc")
    assert "the commit is gone" in refusal(commit="--all")
    assert "ignore_paths" in refusal([str(shop)])
    os.truncate(shop / "a", trees.MOST_BYTES + 1)
    assert "over 200 MB" in refusal()
    os.truncate(shop / "a", 0)
    monkeypatch.setattr(trees, "MOST_FILES", 1)
    assert "over 1 files" in refusal()
