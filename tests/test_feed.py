"""The feed has each item once and in order, whatever happens to its reader or to the supervisor."""

import json
import os
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import islice, takewhile
from subprocess import PIPE

import pytest
from wcwidth import wcswidth

from hardwon.bridges.hook_client import NotRunning
from hardwon.console.feed.following import follow
from hardwon.console.feed.lines import Lines
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.news import Card, News

from .admin_lab import work
from .faults import plant, rows
from .feed_lab import burst, client_of, passing, replay, spool
from .lab import AS_AGENT, HARDWON, children, eventually, ids, missing
from .terminal import terminal

DAY = 86_400


def commands(items):
    return [item["text"] for item in items if item["text"].startswith("make")]


@contextmanager
def tailing(shop, *options):
    file = shop.lab.root / "tail.txt"
    with file.open("w") as out:
        command, env = [HARDWON, "tail", *options], shop.lab.cli_env()
        tail = subprocess.Popen(command, cwd=shop.path, env=env, stdout=out)
    try:
        yield tail, lambda: file.read_text().split("\n")[:-1]
    finally:
        tail.kill()
        tail.wait()


def test_a_replay_has_all_kinds_in_order_and_goes_on_from_any_cursor(shop):
    def await_news(kind):
        """It is stored a moment after what it tells of, and the next event could come between."""
        eventually(lambda: [item.kind for item in replay(shop) if item.project][-1] == kind)

    shop.learn("pip install pyyaml")
    await_news("memory")
    chat = shop.chat()
    card = chat.fails("python sync.py", missing("yaml"))
    (fix,) = ids(card)
    shop.cli("revoke", fix, "--reason", "wrong")
    await_news("memory")
    assert fix in chat.passes("ls")
    for command in ("task set Tidy", "guard enforce"):
        shop.cli(*command.split())
    assert chat.asks("Write", file_path="app.py", content="")
    await_news("denial")
    shop.lab.stop()

    items = [item for item in replay(shop) if item.project]
    assert [item.outcome or item.kind for item in items] == [
        *("failure", "success", "success", "memory", "failure", "memory"),
        *("completed", "notice", "denial"),
    ]
    told = items[4]
    assert (told.host, told.seq) == ("claude-code", 4)
    assert told.conversation == f"claude-code:{chat.fields['session_id']}"
    assert [(c.memory, c.characters) for c in told.cards] == [(fix, len(card.split("\n", 1)[1]))]
    for number in (0, 3, 4, 6, 8):
        rest = replay(shop, since=None, after=items[number].cursor)
        assert [item for item in rest if item.project] == items[number + 1 :]
    with pytest.raises(HardwonError, match="no cursor"):
        replay(shop, after="7; DROP")


def test_a_stopped_viewer_slows_nobody_and_misses_nothing_across_a_kill_and_a_stop(shop):
    chat, sent = shop.chat(), [f"make {n}" for n in range(460)]
    burst(chat, ["make too-old"], ago_s=2 * DAY)
    burst(chat, sent[:5], ago_s=3_600)
    with tailing(shop, "--json", "--since", "1d") as (tail, lines):
        burst(chat, sent[5:20])
        eventually(lambda: len(commands(map(json.loads, lines()))) == 20)
        tail.send_signal(signal.SIGSTOP)
        burst(chat, sent[20:440])
        os.kill(pid := shop.settle().pid, signal.SIGKILL)
        eventually(lambda: pid not in children(None))
        burst(chat, sent[440:450])
        shop.lab.stop()
        tail.send_signal(signal.SIGCONT)
        eventually(lambda: len(commands(map(json.loads, lines()))) >= 450)
        spool(chat, passing(chat, sent[450]))
        shop.settle()
        burst(chat, sent[451:])
        eventually(lambda: sent[-1] in str(lines()))
        assert commands(map(json.loads, lines())) == sent


def test_an_event_is_not_read_before_its_cards_are_known(shop):
    plant(shop, "retrieval", "", "hang")
    with ThreadPoolExecutor() as pool:
        pool.submit(shop.chat().start)
        eventually(lambda: rows(shop, "SELECT * FROM events"))
        assert "start" in [item.text for item in takewhile(bool, follow(client_of(shop), None, 0))]
        assert rows(shop, "SELECT fate FROM packs") == [("late",)]
    restart = eventually(lambda: [item for item in replay(shop) if item.kind == "restart"])[0]
    assert (restart.actor, restart.text) == ("retrieval", "it hung")


def test_a_viewer_neither_keeps_the_supervisor_nor_starts_it_again(shop):
    shop.lab.configure("idle_exit_s = 1")
    with closing(follow(client_of(shop), None)) as feed:
        next(feed)
        pid = int((shop.lab.data / "supervisor.lock").read_text())
        # Another viewer asks all the while.
        watcher = client_of(shop, starts=False)

        def has_left():
            next(feed)
            try:
                next(follow(watcher, None))
            except (NotRunning, HardwonError, OSError):
                return pid not in children(None)

        eventually(has_left)
        assert set(islice(feed, 4)) == {None}
        assert shop.lab.log().count("supervisor start") == 1
        shop.lab.configure("")  # Or the next may have left before the viewer looks.
        shop.chat().passes("make again")
        eventually(lambda: (item := next(feed)) and item.text == "make again")


def test_an_admins_call_is_replayed(shop, reviewer):
    reviewer.enable()
    work(shop, "Turn the cache off in the settings.")
    (review,) = reviewer.idle()["reviews"]
    texts = eventually(lambda: [item.text for item in replay(shop) if item.kind == "review"][1:])
    assert texts == [f"{review['id']} answered, 1,000 tokens."]


def test_only_a_person_follows_other_projects(lab, shop):
    other = lab.project("other")
    other.chat().passes("make theirs")
    shop.chat().passes("make ours")
    ours, theirs, agent = shop.status().project, other.status().project, client_of(shop, by="agent")
    assert [item.text for item in replay(shop, ours) if item.project] == ["make ours"]
    first = next(item for item in replay(shop) if item.project)
    assert next(follow(agent, ours)) is None
    for project in (None, theirs):
        with pytest.raises(HardwonError, match="follow other projects"):
            next(follow(agent, project, since=0))
    assert "follow other projects" in shop.refusal("tail", "--project", "all", **AS_AGENT)
    assert "No project 'nowhere'" in shop.refusal("tail", "--project", "nowhere")
    assert "10m, 2h or 3d" in lab.run("tail", "--since", "soon").stderr

    with tailing(shop, "--since", "1h", "--project", "all", "--kind", "event") as (_, lines):
        day, *events = eventually(lambda: len(found := lines()) == 3 and found)
    assert time.strftime("%Y-%m-%d", time.localtime(first.at)) in day
    assert [line[10:] for line in events] == [
        "other         claude-code  success    make theirs",
        "shop          claude-code  success    make ours",
    ]


def test_a_terminal_gets_colour_and_whole_lines_and_the_filters_hold(shop):
    shop.learn("pip install pyyaml")
    shop.codex().runs("make elsewhere", "", 0)
    (fix,) = ids(shop.meet(command="python 路径/" + "很长" * 40))
    options = ("tail", "--since", "5m", "--host", "claude-code")
    with terminal(shop, HARDWON, *options, COLUMNS="100") as screen:
        screen.wait_for(" chars")
        assert "\x1b[31mfailure" in screen.text()
        lines = re.sub(r"\x1b\[\d+m", "", screen.text()).splitlines()
        screen.type("\x03")
        assert "Traceback" not in screen.at_the_end() and screen.process.returncode == 0
    assert len(lines) == 6 and "elsewhere" not in str(lines)
    assert max(map(wcswidth, lines[1:])) in (99, 100) and re.search(
        f"…  ◂ {fix} · \\d+ chars$", lines[-1]
    )
    with terminal(shop, HARDWON, *options, "--kind", "card", NO_COLOR="1") as screen:
        screen.wait_for(" chars")
        assert "\x1b" not in screen.text() and "pip install" not in screen.text()


@pytest.mark.parametrize("width", [1, 9, 12, 33, 50, 80, 200])
def test_a_line_fits_any_width_and_holds_only_text(width):
    wild = "\x1b[2J\x1b]0;title\x07路径\r\nnext\u202e " * 9
    cards = (Card(memory=None, title=wild, characters=1200),)
    news = News(at=0, kind="event", text=wild, host="codex", outcome="failure", cards=cards)
    _day, line = Lines(is_replay=True).of(news, wild, width)
    assert line.isprintable() and 0 < wcswidth(line) <= width
    assert width < 80 or line.endswith("1,200 chars")


def test_tail_ends_quietly_once_its_reader_has_left(shop):
    command, pipes = [HARDWON, "tail", "--since", "1h"], dict.fromkeys(("stdout", "stderr"), PIPE)
    with subprocess.Popen(command, cwd=shop.path, env=shop.lab.cli_env(), **pipes) as tail:
        try:
            tail.stdout.readline()
            tail.stdout.close()
            shop.chat().start()
            assert (tail.wait(30), tail.stderr.read()) == (0, b"")
        finally:
            tail.kill()
