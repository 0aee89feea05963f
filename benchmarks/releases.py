"""Releases of a large store, with hooks beside them: `python -m benchmarks.releases [MEMORIES]`.

Each memory is in use, which is the worst case: most of a real store is records of work.
"""

import sqlite3
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from . import seconds
from .large_store import large_store


def main(memories=100_000):
    with large_store(20_000, memories) as shop, ThreadPoolExecutor(1) as pool:
        chat, file = shop.chat(), shop.lab.data / "hardwon.db"

        def measure(name, work):
            running, hooks = pool.submit(seconds, work), []
            while not (running.done() and hooks):
                hooks.append(seconds(lambda: chat.passes("ls")) * 1000)
                time.sleep(0.05)
            print(
                f"{name:<34}{running.result():6.1f} s; hooks: median {statistics.median(hooks):.0f}"
                f" ms, slowest {max(hooks):.0f} ms",
                flush=True,
            )

        def command(name, *words):
            measure(name, lambda: shop.text(*words))

        shop.lab.stop()
        with closing(sqlite3.connect(file)) as db, db:
            db.execute("UPDATE memories SET tier = 'knowledge', kind = 'note' WHERE kind != 'fix'")
        shop.settle()
        measure("nothing", lambda: time.sleep(3))
        command("create, the first", "release", "create")
        command("create, nothing changed", "release", "create")
        first = shop.cli("release")["releases"][0]["id"]
        shop.load(*({"key": str(n), "text": f"Shard {n} is read-only."} for n in range(1_000)))
        command("diff, 1,000 added", "release", "diff", "--all")
        command("create, 1,000 added", "release", "create")
        command("rollback of 1,000", "release", "rollback", first, "--yes")
        command("export as JSON Lines", "export")
        command("export into a file", "export", "--format", "markdown", "--into", "AGENTS.md")
        with closing(sqlite3.connect(file)) as db:
            for row in db.execute("SELECT memories, length(changes) FROM releases"):
                print("a release of {:,} memories takes {:,} bytes".format(*row))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
