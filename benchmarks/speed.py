"""What Hardwon costs: `python -m benchmarks.speed [NOTES ...]`. Linux only, for /proc.

Times are medians, as multiples of `python -I -S -c pass` in the same rounds. A hook is timed as
its host runs it: the installed command, through a shell. Exits 1 if a target is missed.
"""

import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from tests.lab import ids, missing
from tests.mcp_client import serve

from . import rows, scratch_project

TARGETS = {
    "passing command": 1.5,
    "failing command, with its card": 1.8,
    "prompt, with its card": 2.0,
    "cold start": 30,
}
MOST_FRESH_MB = 45
ROUNDS, SLOW_ROUNDS, IDLE_S = 201, 15, 5
BARE = [os.path.realpath(sys.executable), "-I", "-S", "-c", "pass"]

rng = random.Random(1)
WORDS = ["".join(rng.choices("abcdefghiklmnoprstuvw", k=rng.randint(3, 9))) for _ in range(30_000)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
LOGS = [row["text"] for row in rows(Path(__file__).parent / "errors/held-out/queries.jsonl")]


def text(words):
    return " ".join(rng.choices(WORDS, cum_weights=ZIPF, k=words))


def lines(characters):
    return "\n".join(text(8) for _ in range(characters // 55))


def notes(size):
    for n in range(size):
        error = {"error": missing(f"pkg_{n}")} if n % 4 == 0 else {}
        yield {"key": str(n), "title": text(6), "text": text(40)} | error


class Stopwatch:
    """Times the one process that a call starts, and none of the call's own work."""

    def __enter__(self):
        self.run, subprocess.run = subprocess.run, self
        return self

    def __exit__(self, *_):
        subprocess.run = self.run

    def __call__(self, *args, **options):
        options.pop("timeout", None)  # With one, Python polls for the exit, in steps of 0.5 ms.
        began = time.perf_counter()
        done = self.run(*args, **options)
        self.seconds = time.perf_counter() - began
        return done


def ratios(shop, calls, rounds):
    def bare():
        subprocess.run(BARE, input=b"", env=shop.lab.env, capture_output=True)

    times = {name: [] for name in ("bare", *calls)}
    with Stopwatch() as watch:
        for _ in range(rounds):
            for name, call in ({"bare": bare} | calls).items():
                time.sleep(0.01)  # Let the work that follows a reply end, as it does between steps.
                call()
                times[name].append(watch.seconds)
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    bare_s = medians.pop("bare")
    return {name: (seconds / bare_s, seconds) for name, seconds in medians.items()}


def time_mcp(shop, id_):
    def milliseconds(action):
        began = time.perf_counter()
        action()
        return (time.perf_counter() - began) * 1000

    with ExitStack() as stack:
        calls = []
        start = milliseconds(lambda: calls.append(stack.enter_context(serve(shop.lab, shop.path))))
        search, read = (
            statistics.median(milliseconds(action) for _ in range(SLOW_ROUNDS))
            for action in (
                lambda: calls[0]("knowledge_search", query=text(4)),
                lambda: calls[0]("knowledge_read", id=id_),
            )
        )
    return f"MCP: start {start:.0f} ms, search {search:.1f} ms, read {read:.1f} ms"


def megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def cpu_ms(pid):
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e6


def measure(shop, size):
    file = shop.lab.root / "notes.jsonl"
    written = list(notes(size))
    file.write_text("".join(json.dumps(note) + "\n" for note in written))
    began = time.perf_counter()
    stored = shop.cli("import", str(file))["ids"]
    print(f"{size:,} notes, imported at {size / (time.perf_counter() - began):,.0f} a second")
    shop.learn("pip install pyyaml")
    working, codex = shop.chat(), shop.codex()

    def failing():
        n = rng.randrange(0, size, 4)
        assert ids(shop.chat().fails("python app.py", missing(f"pkg_{n}"))) == [stored[str(n)]]

    def cold():
        shop.lab.stop()
        assert ids(shop.chat().fails("python app.py", missing("yaml")))

    def prompt():
        n = rng.randrange(size)
        shop.chat().prompt(f"{written[n]['title']} {written[n]['text'][:150]}")

    anchored = shop.chat()
    shop.write("export.py", lines(30_000))
    shop.remember("Keep LEDGER_BATCH at 500.", "--file", "export.py", "--when", "python 3.11")
    assert ids(anchored.prompt("Raise LEDGER_BATCH."))
    guarded = shop.lab.project("guarded")
    for command in ("task set Tidy", "guard enforce", "guard approve"):
        guarded.cli(*command.split())
    held = guarded.chat()

    def before_a_call():
        assert held.asks("Write", file_path="app.py", content=lines(2_000)) == ""

    hooks = {
        "passing command": lambda: working.passes("cd api && make test", lines(2_000)),
        "failing command, with its card": failing,
        "failing command, a real log": lambda: working.fails("make test", rng.choice(LOGS)),
        "passing command, Codex": lambda: codex.runs("make test", lines(2_000), 0),
        "passing command, 30 kB": lambda: working.passes("make test", lines(30_000)),
        "failing command, 30 kB": lambda: working.fails("make", lines(30_000) + rng.choice(LOGS)),
        "edit": lambda: working.edit("app.py", text(8), text(8)),
        "prompt, with its card": prompt,
        "start": lambda: shop.chat().start(),
        "passing, holding an anchored card": lambda: anchored.passes("make test", lines(2_000)),
        "guard, before a call": before_a_call,
    }
    unwanted = (stored[str(n)] for n in range(1, size, 4))
    commands = {
        "hardwon status": lambda: shop.cli("status"),
        "hardwon search": lambda: shop.cli("search", text(4)),
        "hardwon show": lambda: shop.cli("show", stored["0"]),
        "hardwon why": lambda: shop.cli("why"),
        "hardwon stumbles": lambda: shop.cli("stumbles"),
        "hardwon remember": lambda: shop.cli("remember", text(20)),
        "hardwon review": lambda: shop.cli("review"),
        "hardwon revoke": lambda: shop.cli("revoke", next(unwanted), "--reason", "wrong"),
        "hardwon doctor": lambda: shop.cli("doctor"),
    }
    results = ratios(shop, hooks, ROUNDS) | ratios(shop, commands, SLOW_ROUNDS)
    mcp = time_mcp(shop, stored["0"])
    at_work = megabytes(shop.settle().pid)
    forget = {"hardwon forget": lambda: shop.cli("forget", next(unwanted), "--yes")}
    results |= ratios(shop, forget, 3)
    results |= ratios(shop, {"cold start": cold}, SLOW_ROUNDS)
    for name, (ratio, seconds) in results.items():
        target = f"  target {TARGETS[name]}" if name in TARGETS else ""
        print(f"  {name:<36}{ratio:6.2f} x {seconds * 1000:7.1f} ms{target}")

    print(f"  {mcp}")

    pid = shop.settle().pid
    time.sleep(1)
    fresh, before = megabytes(pid), cpu_ms(pid)
    time.sleep(IDLE_S)
    idle = cpu_ms(pid) - before
    print(f"  supervisor: {fresh:.1f} MB fresh (target {MOST_FRESH_MB}), {at_work:.1f} MB at work")
    print(f"  supervisor: {idle:.2f} ms of CPU in {IDLE_S} idle seconds (target 0)")
    in_time = all(results[name][0] <= target for name, target in TARGETS.items())
    return in_time and fresh <= MOST_FRESH_MB and idle < 1


if __name__ == "__main__":
    met = []
    for size in map(int, sys.argv[1:] or (1_000, 100_000)):
        with scratch_project() as shop:
            met.append(measure(shop, size))
    sys.exit(0 if all(met) else "A target was missed.")
