"""How much gets through, and what a hook costs meanwhile."""

import json
import random
import statistics
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from hardwon.bridges import hook_client
from tests.lab import HARDWON

from .. import scratch_project, seconds
from ..texts import LOGS, lines, notes, prose
from ..timing import BARE

AGENTS, LOAD_S, MOST_P99 = 8, 60, 2
SENDERS, EVENTS, FEWEST_EVENTS = 4, 10_000, 1_000
NOTES, FEWEST_NOTES = 100_000, 5_000


def notes_file(shop, size):
    with (file := shop.lab.root / f"{uuid.uuid4().hex}.jsonl").open("w") as out:
        out.writelines(json.dumps(note) + "\n" for note in notes(size))
    return file


def payload(chat, output, fails=False):
    """The event, and what Claude Code sends with it."""
    call = {
        "tool_name": "Bash",
        "tool_input": {"command": "make test"},
        "tool_use_id": uuid.uuid4().hex,
    }
    result = (
        {"error": f"Exit code 1\n{output}"}
        if fails
        else {"tool_response": {"stdout": output, "stderr": ""}}
    )
    event = "PostToolUseFailure" if fails else "PostToolUse"
    return event, json.dumps(chat.fields | {"hook_event_name": event} | call | result).encode()


def hooks_beside_an_import(shop, sheet):
    """Half a second after each hook, its agent times a bare start."""

    def step(chat, rng):
        if (kind := rng.random()) < 0.1:
            said = {"hook_event_name": "UserPromptSubmit", "prompt": rng.choice(prose())}
            return "UserPromptSubmit", json.dumps(chat.fields | said).encode()
        return (
            payload(chat, rng.choice(LOGS), fails=True)
            if kind < 0.25
            else payload(chat, lines(2_000))
        )

    def run(command, given):
        return seconds(
            lambda: subprocess.run(
                command, input=given, env=shop.lab.env, capture_output=True, check=True
            )
        )

    def agent(number):
        chat, rng, hooks, bare = shop.chat(), random.Random(number), [], []
        for second in range(LOAD_S):
            event, given = step(chat, rng)
            for times, command, offset in ((hooks, chat.command(event), 0), (bare, BARE, 0.5)):
                time.sleep(max(began + second + offset + rng.random() / 2 - time.monotonic(), 0))
                if importing.poll() is None:
                    times.append(run(command, given))
        return hooks, bare

    prose()
    before, command = shop.status().memories, [HARDWON, "import", notes_file(shop, 5_000 * LOAD_S)]
    with subprocess.Popen(
        command, cwd=shop.path, env=shop.lab.cli_env(), stdout=subprocess.DEVNULL
    ) as importing:
        while shop.status().memories == before:
            time.sleep(0.5)
        began = time.monotonic()
        with ThreadPoolExecutor(AGENTS) as pool:
            timed = list(pool.map(agent, range(AGENTS)))
        importing.kill()
    hooks, bare = ([each for agent in timed for each in agent[side]] for side in (0, 1))
    slowest, slowest_bare = (statistics.quantiles(each, n=100)[-1] for each in (hooks, bare))
    sheet.note(
        f"beside an import: median of {len(hooks)} hooks",
        statistics.median(hooks) / statistics.median(bare),
        "x",
    )
    sheet.note("beside an import: 99th percentile", slowest * 1000, "ms")
    sheet.note("that against the 99th of a bare start", slowest / slowest_bare, "x", MOST_P99)


def send_events(shop, number, size):
    """As the hook client sends them. Returns the seconds until each is acknowledged."""
    home, chats = str(shop.lab.data), [shop.chat() for _ in range(SENDERS)]
    shares = [[payload(chat, lines(size)) for _ in range(number // SENDERS)] for chat in chats]

    def send(share):
        for event, given in share:
            now, deadline = time.time(), time.monotonic() + 30
            message = hook_client.stamp(
                uuid.uuid4().hex, now, now + 30, "claude-code", event, given
            )
            connection = hook_client.connect(home, deadline, list)
            assert hook_client.exchange(connection, message, deadline)[:1] == b"+"

    shop.status()
    with ThreadPoolExecutor(SENDERS) as pool:
        return seconds(lambda: list(pool.map(send, shares)))


def events_over_the_socket(sheet):
    with scratch_project() as shop:
        took = send_events(shop, EVENTS, 2_000)
        took += seconds(shop.settle)
        assert shop.status().events == EVENTS
    sheet.note("events of 2 kB, sent and learned from", EVENTS / took, "/s", at_least=FEWEST_EVENTS)


def an_import(sheet):
    with scratch_project() as shop:
        file = notes_file(shop, NOTES)
        took = seconds(lambda: shop.text("import", str(file)))
        assert shop.status().memories == NOTES
    sheet.note(f"import of {NOTES:,} notes", NOTES / took, "/s", at_least=FEWEST_NOTES)
