"""The JavaScript that DSH and OpenCode load."""

import json
import subprocess
import time

import pytest

from hardwon.bridges.hosts import HOSTS
from hardwon.bridges.settings.files import Draft
from hardwon.protocol.tasks import GUARD_IS_DOWN

from .plugin_lab import GENERATIONS, Plugin, configure, move_home
from .stories.plugins import forwarded

CARD = """print(json.dumps({"context": "CARD 路径"}))"""


@pytest.fixture(params=GENERATIONS)
def plugin(request, tmp_path, monkeypatch):
    return Plugin(request.param, move_home(monkeypatch, tmp_path))


def about_to_fail(plugin):
    (record,) = plugin.records("03-*")
    if plugin.host == "dsh":
        return record | {"event": "tools/pre-execute"}
    return record | {
        "event": "tool.execute.before",
        "output": {"args": record["input"].get("args")},
    }


def test_it_forwards_the_story_and_nothing_else(plugin):
    plugin.play([*plugin.records(), about_to_fail(plugin)])
    sent = [(event, payload) for (event,), payload in plugin.sent()]
    assert sent == forwarded(plugin.payloads, "/home/dev/shop")
    kinds = [each.activity.kind for each in plugin.seen()]
    assert kinds == ["start", "prompt", "command", "edit", "command", "stop"]


def test_a_card_is_added_to_a_prompt_and_to_a_result(plugin):
    for result in plugin.play(plugin.records("0[23]-*"), plugin.client(CARD)):
        assert json.dumps(result, ensure_ascii=False).count("CARD 路径") == 1


@pytest.mark.parametrize(
    "fault",
    [
        "print('Traceback')",
        "print('null')",
        "print(json.dumps({'context': 7, 'deny': True}))",
        "sys.stdout.buffer.write(b'\\xff' * 10**7)",
        f"{CARD}; sys.exit(1)",
        "import os; os.abort()",
    ],
)
def test_a_broken_client_changes_and_denies_nothing(plugin, fault):
    records = [*plugin.records("0[23]-*"), about_to_fail(plugin)]
    assert plugin.play(records, plugin.client(fault), guard=True) == plugin.play(records)


@pytest.mark.parametrize("client", [["/no/such/client"], ["/"], ["nul\0"], ["/bin/sh", "-c", ":"]])
def test_a_client_that_is_gone_or_reads_nothing_changes_nothing(plugin, client):
    records = [*plugin.records("0[23]-*"), about_to_fail(plugin)]
    assert plugin.play(records, client, guard=True) == plugin.play(records)


def test_a_hanging_client_is_ended_and_not_replaced(plugin):
    records, began = plugin.records("03-*"), time.monotonic()
    results = plugin.play(records, plugin.client("time.sleep(50)"), plugin.client(CARD))
    assert time.monotonic() - began < 30  # Node waits for a child that lives.
    assert results == plugin.play(records)


@pytest.mark.parametrize("first", [["/no/such/python"], ["/bin/sh", "-c", "exit 2"]])
def test_the_second_client_stands_in(plugin, first):
    assert "CARD" in json.dumps(plugin.play(plugin.records("03-*"), first, plugin.client(CARD)))


def test_the_guard_denies_on_the_word_of_the_client(plugin):
    fails_closed = plugin.client("print(sys.argv[-1])")
    assert plugin.play([about_to_fail(plugin)], fails_closed, guard=True) == [GUARD_IS_DOWN]
    (((event, *_), payload),) = plugin.sent()
    bridge = HOSTS[plugin.host]
    intent = bridge.intent(json.dumps(payload))
    assert event == bridge.guard_event
    assert intent.is_shell and intent.cwd == "/home/dev/shop"
    assert plugin.play([about_to_fail(plugin)], plugin.client(CARD), guard=True) == [None]


def test_the_installed_hook_is_read_from_the_plugin(plugin):
    installed = HOSTS[plugin.host].installed_hook
    assert installed(Draft(), None) == []
    configure(plugin.host, (["/no/such/python"], plugin.client(CARD)))
    done = subprocess.run(installed(Draft(), None), input=b"{}", capture_output=True, timeout=60)
    assert b"CARD" in done.stdout and plugin.sent() == [[["prompt"], {}]]
    plugin.file.write_text("export {};")
    assert installed(Draft(), None) == []


def test_installing_twice_changes_nothing_and_uninstalling_leaves_no_trace(plugin):
    assert configure(plugin.host, None) == []
    assert configure(plugin.host) and not configure(plugin.host)
    configure(plugin.host, None)
    left = [file.read_text().strip() for file in plugin.home.rglob("*") if file.is_file()]
    assert left in (["[]"], ["{}"])
