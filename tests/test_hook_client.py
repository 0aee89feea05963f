"""The hook is never in the way, and loses nothing."""

import ast
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import msgpack

from hardwon.bridges import hook_client
from hardwon.protocol.messages import Hook

from .lab import Lab, PatientChat, eventually, ids, missing


def test_it_imports_only_what_the_interpreter_ships_compiled():
    tree = ast.parse(Path(hook_client.__file__).read_text())
    imported = {
        a.name for node in ast.walk(tree) if isinstance(node, ast.Import) for a in node.names
    }
    assert imported == {"_signal", "_socket", "fcntl", "posix", "sys", "time"}


@given(st.text(), st.text(), st.binary())
def test_its_hand_written_message_is_the_typed_one(host, event, payload):
    hook = msgpack.decode(hook_client.stamp("1-a", 2.5, 4.0, host, event, payload), type=Hook)
    assert hook == Hook(
        id="1-a", at_ms=2500, deadline_ms=4000, host=host, event=event, payload=payload
    )


def test_the_hook_that_starts_the_supervisor_gets_its_card(shop):
    shop.learn("pip install pyyaml")
    shop.lab.stop()
    assert "pyyaml" in PatientChat(shop).fails("python app.py", missing("yaml"))


def test_many_hooks_at_once_start_one_supervisor(shop):
    shop.lab.forks = False
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda n: shop.chat().fails("make", missing(f"m{n}")), range(10)))
    assert shop.settle().events == 10
    assert (shop.lab.data / "hardwon.log").read_text().count("supervisor start") == 1


def test_a_card_whose_reply_came_too_late_does_not_count_as_shown(shop):
    shop.learn("pip install pyyaml")
    chat, pid = shop.chat(), shop.status().pid
    os.kill(pid, signal.SIGSTOP)
    try:
        assert chat.fails("python app.py", missing("yaml")) == ""
        assert len(shop.lab.spooled()) == 1
    finally:
        os.kill(pid, signal.SIGCONT)
    assert (shop.settle().events, shop.status().cards) == (4, 0)
    assert ids(chat.fails("python app.py", missing("yaml")))


def test_a_fix_that_arrives_late_through_the_spool_is_still_learned(shop):
    chat, elsewhere = shop.chat(), shop.lab.root / "held"
    chat.fails("python app.py", missing("yaml"))
    shop.lab.stop()
    launcher = shop.lab.data / "launcher"
    launcher.rename(elsewhere)
    chat.passes("pip install pyyaml")
    elsewhere.rename(launcher)
    (spooled,) = shop.lab.spooled()
    spooled.rename(elsewhere)
    chat.passes("python app.py")
    assert shop.settle().memories == 0
    elsewhere.rename(spooled)
    assert "pyyaml" in shop.meet()


def test_with_no_supervisor_to_be_had_it_spools_up_to_a_bound_and_counts_the_rest(shop):
    (shop.lab.data / "launcher").write_text("/nowhere/python")
    for _ in range(3):
        assert shop.chat().send("Stop", last_assistant_message="Done.") == ""
    assert {file.stat().st_mode & 0o777 for file in shop.lab.spooled()} == {0o600}
    with (shop.lab.data / "spool/ballast").open("wb") as ballast:
        ballast.truncate(hook_client.LARGEST_SPOOL)
    shop.chat().start()
    status = shop.settle()
    assert (status.events, status.lost, shop.lab.spooled()) == (3, {"spool_full": 1}, [])


def test_the_spool_holds_only_so_many_files(shop):
    (shop.lab.data / "launcher").write_text("/nowhere/python")
    (spool := shop.lab.data / "spool").mkdir()
    for number in range(hook_client.MOST_SPOOLED - 1):
        (spool / f"ballast{number}").touch()
    for _ in range(2):
        shop.chat().start()
    status = shop.settle()
    assert (status.events, status.lost) == (1, {"spool_full": 1})


# Its timer is only written down. The alarm rings while it waits for a reply, as after a freeze.
HELD_UP = """
import os, signal, sys
from hardwon.bridges import hook_client as client

def held_up(*_):
    os.kill(os.getpid(), signal.SIGALRM)
    if sys.argv[2] == "twice":
        os.kill(os.getpid(), signal.SIGALRM)
    raise TimeoutError

client._signal.setitimer = lambda _, seconds: print(round(seconds, 1), file=sys.stderr, flush=True)
client._ask = held_up
client.main(sys.argv[1], ["claude-code", "Stop", "{}"])
"""


@pytest.mark.parametrize(("alarms", "spooled"), [("once", 1), ("twice", 0)])
def test_a_hook_that_was_held_past_its_deadline_gets_one_grace_to_spool(lab, alarms, spooled):
    command = [sys.executable, "-c", HELD_UP, lab.data, alarms]
    done = subprocess.run(command, input="{}", env=lab.env, capture_output=True, text=True)
    assert (done.returncode, done.stdout, len(lab.spooled())) == (0, "{}", spooled)
    assert done.stderr.split() == ["1.8", "0.1"]


def test_a_payload_past_the_limit_is_counted_and_one_below_it_is_cut(shop):
    chat = PatientChat(shop)
    chat.passes("cat huge", "x" * hook_client.LARGEST_PAYLOAD)
    chat.passes("cat big.log", "0123456789abcdef\n" * 1_000_000)
    chat.passes("base64 -w0 big", "QUJD" * 5_000_000)
    status = shop.settle()
    assert (status.events, status.lost) == (2, {"too_large": 1})
    assert "Not recorded: 1 payload over 32 MiB" in shop.lab.ok("status")
    assert sum(file.stat().st_size for file in shop.lab.data.glob("hardwon.db*")) < 2**20


def test_bad_payloads_are_counted_and_harm_nothing(shop):
    bad = [b"", b"{", b"[]", b"\xff\xfe\x00", b'{"hook_event_name": 7}', b'{"a":' + b"[" * 200_000]
    bad.append(b'{"hook_event_name": "Stop", "session_id": "s", "cwd": "/a\\u0000b"}')
    for payload in bad:
        assert shop.chat().raw("PostToolUseFailure", payload) == ""
    (shop.lab.data / "spool/1-torn.0").write_bytes(b"\x87\xdb")
    assert shop.settle().lost == {"unreadable": len(bad) + 1}
    assert "restart" not in (shop.lab.data / "hardwon.log").read_text()


def test_text_survives_whatever_the_locale(shop):
    chat = shop.chat()
    chat.env["LANG"] = chat.env["LC_ALL"] = "C"
    chat.fails("make", "half an emoji \ud83d\x00\nError: Đường dẫn 路径 \\ud83d is missing")
    chat.passes("mkdir 路径")
    chat.passes("make")
    card = shop.meet("Error: Đường dẫn 路径 \\ud83d is missing")
    assert "Đường dẫn 路径 \\ud83d is missing" in card and "`mkdir 路径`" in card


def test_disabled_means_untouched(shop):
    shop.lab.forks = False
    chat = shop.chat()
    chat.env["HARDWON_DISABLED"] = "1"
    assert chat.start() == ""
    assert sorted(file.name.split(".")[0] for file in shop.lab.data.iterdir()) == [
        "desktop",
        "hardwon-hook",
        "installed",
        "launcher",
    ]


def test_it_leaves_by_its_deadline_though_the_host_never_closes_its_input(shop):
    with subprocess.Popen(shop.chat().command("Stop"), stdin=subprocess.PIPE) as hook:
        assert hook.wait(30) == 0


def test_a_deleted_data_folder_does_not_block_the_agent(shop):
    shutil.rmtree(shop.lab.data)
    assert shop.chat().send("UserPromptSubmit", prompt="Hello") == ""
    shop.lab.data.mkdir()


def test_it_prints_what_it_was_told_to_on_failure(shop):
    (shop.lab.data / "launcher").unlink()
    command = shop.chat().command("Stop")[2].replace(" 2>", " {} 2>")
    assert subprocess.run(command, shell=True, input=b"{}", capture_output=True).stdout == b"{}"


def test_it_does_not_talk_into_a_socket_folder_that_others_can_enter(shop):
    shop.status()
    folder = Path(hook_client.socket_folder(str(shop.lab.data)))
    folder.chmod(0o777)
    try:
        shop.chat().start()
        assert len(shop.lab.spooled()) == 1
        assert "not a folder of yours alone" in shop.lab.run("status").stderr
    finally:
        folder.chmod(0o700)


@pytest.mark.parametrize("data", ["it's $my 数据", "deep folder/" * 12])
def test_long_and_odd_paths(tmp_path, data):
    lab = Lab(tmp_path.resolve(), data)
    try:
        shop = lab.project("我的 shop")
        shop.learn("pip install pyyaml")
        assert ids(shop.meet())
    finally:
        lab.close()


def test_the_supervisor_does_not_inherit_the_hosts_keys(shop):
    shop.lab.forks = False
    chat = shop.chat()
    chat.env["ANTHROPIC_API_KEY"] = "made-up"
    chat.start()
    environment = Path(f"/proc/{eventually(shop.status).pid}/environ")
    if not environment.exists():
        pytest.skip("needs /proc")
    assert b"made-up" not in environment.read_bytes()


def test_half_a_spooled_event_is_removed_and_counted_and_a_stray_file_is_left(shop):
    spool = shop.lab.data / "spool"
    spool.mkdir()
    for name in ("1-a.new", "notes1"):
        (spool / name).write_text("half")
        os.utime(spool / name, (0, 0))
    assert eventually(lambda: shop.status().lost) == {"unreadable": 1}
    assert sorted(file.name for file in spool.iterdir()) == ["lost-unreadable", "notes1"]


def test_with_the_supervisor_mute_or_missing_no_hook_says_a_word(shop):
    """Each hook is held to exit 0 with nothing on stderr, or it would be shown or obeyed."""
    chats, pid = [shop.chat(), shop.codex()], shop.status().pid
    os.kill(pid, signal.SIGSTOP)
    try:
        assert chats[0].prompt("Hello") == ""
    finally:
        os.kill(pid, signal.SIGCONT)
    shop.lab.stop()
    (shop.lab.data / "launcher").write_text("/nowhere/python")
    for chat in chats:
        assert chat.prompt("Hello again") == ""
        for _ in range(10):
            chat.stop("Done.")


def test_it_does_not_use_the_socket_folder_of_another_user(tmp_path, monkeypatch):
    home = str(tmp_path)
    folder = Path(hook_client.socket_folder(home))
    assert folder.stat().st_mode & 0o777 == 0o700
    with monkeypatch.context() as patch:
        theirs = os.stat_result((0o040700, 0, 0, 0, os.getuid() + 1, *[0] * 5))
        patch.setattr(hook_client.posix, "lstat", lambda _: theirs)
        with pytest.raises(PermissionError, match="not a folder of yours alone"):
            hook_client.connect(home, 0, None)
    folder.rmdir()


@pytest.mark.stays_in_its_project
def test_a_card_that_is_cut_among_emoji_is_valid_and_half_of_one_is_replaced(shop):
    error = "Error: \ud83d is missing in " + "😀" * 400
    shop.learn("mkdir " + "😀" * 400, error=error)
    card = shop.meet(error)
    assert "\ufffd is missing" in card and "😀…" in card.encode().decode()
