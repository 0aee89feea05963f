"""What must work on Linux, macOS and Windows alike. These tests need no POSIX tool."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest
from msgspec import msgpack

from hardwon.bridges import hook_client
from hardwon.bridges.hosts import SESSION_VARIABLES
from hardwon.bridges.settings import powershell
from hardwon.bridges.settings.registering import through_shell
from hardwon.console.system import NEEDED_VARIABLES, is_running
from hardwon.protocol import paths
from hardwon.protocol.messages import Hook

from .lab import Lab, eventually, missing
from .mcp_client import serve

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="it is about Windows")
DENIAL = '{"reason": "it\'s \\"down\\" 路径"}'


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """With a data folder whose name a shell could take amiss."""
    for name in (name for names in SESSION_VARIABLES.values() for name in names):
        monkeypatch.delenv(name, raising=False)
    lab = Lab(tmp_path.resolve(), data="it's $mine & 路径")
    lab.forks = False
    if sys.platform == "win32":
        lab.env = {name: os.environ[name] for name in NEEDED_VARIABLES if name in os.environ}
        lab.env |= {"USERPROFILE": str(lab.home), "PATHEXT": ".EXE"}
    shop = lab.project(git=False)
    (shop.path / ".git").mkdir()
    yield shop
    lab.stop() if sys.platform == "win32" else lab.close()


def hook(shop, event, host="claude-code", **fields):
    """Run the command that was installed, through the host's shell."""
    (group,) = json.loads(shop.lab.settings[host].read_bytes())["hooks"][event]
    payload = {"hook_event_name": event, "session_id": "s", "cwd": str(shop.path)} | fields
    done = subprocess.run(
        through_shell(group["hooks"][0]["command"]),
        input=json.dumps(payload, ensure_ascii=False).encode(),
        env=shop.lab.env,
        cwd=shop.lab.root,
        capture_output=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def fail(shop):
    fields = {"tool_name": "Bash", "tool_input": {"command": "python app.py"}}
    return hook(shop, "PostToolUseFailure", error=f"Exit code 1\n{missing('yaml')}", **fields)


def test_install_hook_mcp_stop_and_uninstall(shop):
    note = {"key": "k", "title": "YAML đây", "text": "Install pyyaml: Đường dẫn 路径"}
    shop.load(note | {"error": missing("yaml")})
    assert note["text"] in fail(shop)
    with serve(shop.lab, shop.path) as call:
        assert note["title"] in call("knowledge_search", query="路径")

    status = shop.cli("status")
    assert (status["root"], status["events"]) == (shop.path.as_posix(), 1)
    assert (shop.lab.data / "supervisor.lock").read_text() == f"{status['pid']}\n"
    assert shop.cli("stop") == {"stopped": status["pid"]}
    assert shop.cli("stop") == {"stopped": None}

    shop.lab.ok("uninstall", "claude-code", "codex")
    assert not any(file.exists() for file in shop.lab.settings.values())


def test_a_hook_starts_a_supervisor_that_outlives_it_and_holds_the_lock(shop):
    shop.lab.stop()
    hook(shop, "SessionStart", host="codex", source="startup")
    assert hook_client.take_lock(str(shop.lab.data)) is None
    assert shop.cli("status") and shop.settle().events == 1


def test_an_actor_in_its_own_process_answers_also_after_the_supervisor_is_killed(shop):
    shop.lab.stop()
    shop.lab.configure('own_process = ["retrieval"]')
    id_ = shop.remember("Deploy with the blue script")
    found = eventually(lambda: shop.lab.run("search", "blue", cwd=shop.path).stdout)
    assert id_ in found
    os.kill(pid := shop.cli("status")["pid"], 9)
    eventually(lambda: not is_running(pid) or shop.cli("status")["pid"] != pid)
    assert id_ in eventually(lambda: shop.lab.run("search", "blue", cwd=shop.path).stdout)


def test_without_a_supervisor_a_hook_spools_and_denies_where_that_is_enforced(shop):
    shop.lab.stop()
    (shop.lab.data / "launcher").unlink()
    (client,) = shop.lab.data.glob("*.pyc")

    def guard(cwd):
        command = [sys.executable, "-I", "-S", client.as_posix(), "codex", "PreToolUse", "", DENIAL]
        payload = json.dumps({"cwd": str(cwd)}).encode()
        return subprocess.run(command, input=payload, capture_output=True).stdout.decode()

    (shop.lab.data / hook_client.GUARDED).write_bytes(paths.real(str(shop.path)).encode())
    assert (guard(shop.path / "src"), guard(shop.lab.home)) == (DENIAL, "")
    assert [msgpack.decode(f.read_bytes(), type=Hook).host for f in shop.lab.spooled()] == [
        "codex"
    ] * 2


def test_a_hook_whose_input_never_ends_leaves_in_time(shop):
    (client,) = shop.lab.data.glob("*.pyc")
    command = [sys.executable, "-I", "-S", client.as_posix(), "codex", "Stop", "{}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert (process.wait(20), process.stdout.read()) == (0, b"{}")


def test_an_edit_is_known_by_its_path_in_the_checkout_and_a_private_one_is_not_kept(shop):
    shop.cli("status")
    for name, text in (("src/app.py", "import yaml"), (".env", "COLOUR=ultramarine")):
        written = {"file_path": str(shop.path / name), "content": text}
        hook(shop, "PostToolUse", tool_name="Write", tool_input=written, tool_response={})
    assert shop.settle().events == 2
    shop.lab.stop()
    assert shop.lab.files_holding(f"{shop.path.as_posix()}/src/app.py")
    assert not shop.lab.files_holding("ultramarine")
    assert paths.in_checkout(str(shop.path / "src/app.py"), shop.path.as_posix()) == "src/app.py"


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (r"c:\Users\Test User\shop", "C:/Users/Test User/shop"),
        (r"\\?\D:\shop", "D:/shop"),
        (r"\\?\UNC\server\share\shop", "//server/share/shop"),
        (r"\\server\share", "//server/share"),
        ("/c/work/shop", "C:/work/shop"),
        ("/c:/work", "C:/work"),
        ("/c", "C:/"),
        ("/tmp/x", "/tmp/x"),
        (r"c\app.py", "c/app.py"),
    ],
)
def test_a_windows_path_has_one_form(given, stored):
    assert paths.from_windows(given) == paths.from_windows(stored) == stored


@on_windows
def test_paths_compare_as_windows_does():
    assert paths.in_checkout(r"c:\SHOP\src\App.py", "C:/shop") == "src/App.py"
    assert paths.in_checkout(r"d:\shop\app.py", "C:/shop") == "D:/shop/app.py"
    assert paths.join("C:/shop", "/d/other") == "D:/other"
    assert [paths.is_absolute(path) for path in ("c:\\", "c:x", "/tmp")] == [True, False, False]


@on_windows
def test_a_pipe_of_another_owner_is_sent_nothing(shop, monkeypatch):
    from hardwon.bridges import hook_windows

    shop.cli("status")
    pipe = f"{hook_client.socket_folder(str(shop.lab.data))}/gateway"
    hook_client.connect(str(shop.lab.data), time.monotonic() + 20, None).close()
    with monkeypatch.context() as patch:
        patch.setattr(hook_windows, "_user", lambda: "S-1-5-21-1-2-3-4")

        def is_refused():
            with pytest.raises((PermissionError, BlockingIOError)) as raised:
                hook_windows.dial(pipe, 1)
            return "is not yours" in str(raised.value)

        assert eventually(is_refused)


@pytest.mark.parametrize("version", ["5.1", "7"])
def test_powershell_passes_each_word_on_and_exits_0(version, tmp_path):
    program, *options = powershell.command("")[:-1]
    if not (program := shutil.which(program if version == "5.1" else "pwsh")):
        pytest.skip(f"PowerShell {version} is not installed")
    script = tmp_path / "it’s $mine; 'all' `of it`.py"
    script.write_text("import sys; print(*sys.argv[1:], input()); sys.exit(2)")
    gone, client = [str(tmp_path / "gone.exe")], [sys.executable, "-I", str(script), "claude-code"]

    def run(*clients):
        line = powershell.hook_line(clients, ["Stop", "", DENIAL], "{}")
        done = subprocess.run([program, *options, line], input=b"payload\n", capture_output=True)
        assert done.returncode == 0
        return done.stdout.decode().split()

    words = ["claude-code", "Stop", "hex:", f"hex:{DENIAL.encode().hex()}", "payload"]
    assert run(client, client) == run(gone, client) == words
    assert run(gone, gone) == ["{}"]
