"""Each way in which Hardwon is called, on one store."""

import itertools
import json
import os
import shutil
import statistics
import time
from contextlib import ExitStack, closing
from functools import partial
from unittest.mock import patch

from hardwon.console.install.hook_command import setup_for
from hardwon.protocol.messages import Search
from hardwon.storage import ranking
from hardwon.storage.opening import connect, in_one_snapshot
from tests.lab import ids
from tests.mcp_client import serve
from tests.plugin_lab import Plugin
from tests.web_lab import console_of

from .. import seconds
from ..texts import LOGS, lines, prose, rng, source, text
from ..timing import bare_seconds, cpu_ms, megabytes, ratios

HOOK_TARGETS = {
    "passing command": 1.3,
    "failing command, with its card": 1.5,
    "prompt, with its card": 1.8,
}
COMMAND_TARGETS = dict.fromkeys(("status", "search", "show", "--help"), 15)
COLD, MOST_COLD = "first answer, with no supervisor", 25
MOST_SEARCH, MOST_FRESH_MB, MOST_AT_WORK_MB = 0.1, 45, 80
ROUNDS, SLOW_ROUNDS, IDLE_S = 201, 15, 5


def measure(shop, sheet):
    sheet.note("a bare start", 1000 * bare_seconds(), "ms")
    # The targets for hooks are for up to 100,000. Beyond, they may grow by half.
    sheet.ratios(ratios(shop, hooks(shop), ROUNDS), HOOK_TARGETS if sheet.size <= 100_000 else {})
    plugins(shop, sheet)
    sheet.ratios(ratios(shop, commands(shop), SLOW_ROUNDS), COMMAND_TARGETS)
    mcp(shop, sheet)
    web(shop, sheet)
    sheet.note("supervisor, after all that", megabytes(shop.settle().pid), "MB", MOST_AT_WORK_MB)
    slow = {
        "doctor": lambda: shop.cli("doctor"),
        "stumbles": lambda: shop.cli("stumbles"),
        "skill mine": lambda: shop.cli("skill", "mine"),
        "export": lambda: shop.text("export"),
        "forget": lambda: shop.cli("forget", shop.notes.pop()[0], "--yes"),
    }
    for name, call in slow.items():
        sheet.note(f"{name}, once", seconds(call), "s")
    fresh(shop, sheet)


def meet_a_known_fault(shop):
    id_, note = rng.choice([each for each in shop.notes if each[1].error])
    assert id_ in ids(shop.chat().fails("python app.py", note.error))


def hooks(shop):
    working, codex, anchored = shop.chat(), shop.codex(), shop.chat()
    shop.write("export.py", lines(30_000))
    shop.remember("Keep LEDGER_BATCH at 500.", "--file", "export.py", "--when", "python 3.11")
    assert ids(anchored.prompt("Raise LEDGER_BATCH."))
    guarded = shop.lab.project("guarded")
    for command in ("task set Tidy", "guard enforce", "guard approve"):
        guarded.cli(*command.split())
    held = guarded.chat()

    def prompt():
        _, note = rng.choice(shop.notes)
        shop.chat().prompt(f"{note.title} {note.text[:150]}")

    def before_a_call():
        assert held.asks("Write", file_path="app.py", content=lines(2_000)) == ""

    return {
        "passing command": lambda: working.passes("cd api && make test", lines(2_000)),
        "failing command, with its card": lambda: meet_a_known_fault(shop),
        "prompt, with its card": prompt,
        "passing command, real source": lambda: working.passes("cat lib.py", source(2_000)),
        "failing command, a real log": lambda: working.fails("make test", rng.choice(LOGS)),
        "prompt, real prose": lambda: shop.chat().prompt(rng.choice(prose())),
        "passing command, Codex": lambda: codex.runs("make test", lines(2_000), 0),
        "passing command, 30 kB": lambda: working.passes("make test", lines(30_000)),
        "failing command, 30 kB": lambda: working.fails("make", lines(30_000) + rng.choice(LOGS)),
        "edit": lambda: working.edit("app.py", text(8), text(8)),
        "start": lambda: shop.chat().start(),
        "passing, holding an anchored card": lambda: anchored.passes("make test", lines(2_000)),
        "guard, before a call": before_a_call,
    }


def plugins(shop, sheet):
    """Under plain Node, as the time that a hundred more calls take."""
    for generation in ("opencode1", "dsh") if shutil.which("node") else ():
        plugin = Plugin(generation, shop.lab.home)
        client = setup_for(shop.lab.data, plugin.host).clients[0]
        recorded = json.dumps(plugin.records("06*")[0]).replace("/home/dev/shop", str(shop.path))
        numbers = itertools.count()

        def play(calls, plugin=plugin, client=client, recorded=recorded, numbers=numbers):
            records = [
                json.loads(recorded.replace('"call_', f'"call_{next(numbers)}_'))
                for _ in range(calls)
            ]
            with patch.dict(os.environ, shop.lab.env, clear=True):
                return seconds(lambda: plugin.play(records, client))

        each_s = statistics.median((play(101) - play(1)) / 100 for _ in range(3))
        sheet.note(f"passing command, plugin of {plugin.host}", each_s / bare_seconds(), "x")


def commands(shop):
    return {
        "status": lambda: shop.cli("status"),
        "search": lambda: shop.cli("search", text(4)),
        "show": lambda: shop.cli("show", shop.notes[0][0]),
        "--help": lambda: shop.text("--help"),
        "overview": lambda: shop.text(),
        "why": lambda: shop.cli("why"),
        "remember": lambda: shop.cli("remember", text(20)),
        "review": lambda: shop.cli("review"),
        "revoke": lambda: shop.cli("revoke", shop.notes.pop()[0], "--reason", "wrong"),
        "skill": lambda: shop.cli("skill"),
        "team": lambda: shop.cli("team"),
        "release": lambda: shop.cli("release"),
    }


def median_ms(action):
    return 1000 * statistics.median(seconds(action) for _ in range(SLOW_ROUNDS))


def mcp(shop, sheet):
    with ExitStack() as stack:
        began = time.perf_counter()
        call = stack.enter_context(serve(shop.lab, shop.path))
        sheet.note("MCP: start", time.perf_counter() - began, "s")
        sheet.note("MCP: search", median_ms(lambda: call("knowledge_search", query=text(4))), "ms")
        sheet.note(
            "MCP: read", median_ms(lambda: call("knowledge_read", id=shop.notes[0][0])), "ms"
        )


def web(shop, sheet):
    with console_of(shop) as console:
        for name, request in {
            "overview": lambda: console.request("/"),
            "search": lambda: console.request("/memory", q=text(4)),
            "a memory": lambda: console.request(f"/memory/{shop.notes[0][0]}"),
            "review": lambda: console.request("/review"),
        }.items():
            assert request()[0] == 200
            sheet.note(f"web: {name}", median_ms(request), "ms")


def fresh(shop, sheet):
    def cold():
        shop.lab.stop()
        meet_a_known_fault(shop)

    sheet.ratios(ratios(shop, {COLD: cold}, SLOW_ROUNDS), {COLD: MOST_COLD})
    pid = shop.settle().pid
    time.sleep(2)
    sheet.note("supervisor, freshly started", megabytes(pid), "MB", MOST_FRESH_MB)
    before = cpu_ms(pid)
    time.sleep(IDLE_S)
    sheet.note(f"supervisor's CPU in {IDLE_S} idle seconds", cpu_ms(pid) - before, "ms", 1)


def search_inside(shop, sheet):
    """The function that the supervisor calls, on a connection like its own."""
    project = shop.status().project

    def of_a_note():
        return " ".join(rng.sample(rng.choice(shop.notes)[1].text.split(), 4))

    with closing(connect(shop.lab.data / "hardwon.db")) as db:

        def find(query):
            find = partial(
                ranking.find, project=project, search=Search(query=query, limit=10), alike=[]
            )
            return seconds(lambda: in_one_snapshot(db, find))

        took = statistics.median(find(of_a_note()) for _ in range(ROUNDS))
    sheet.note("search inside the supervisor, four words", took / bare_seconds(), "x", MOST_SEARCH)
