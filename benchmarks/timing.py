"""How long a process takes, against a bare start of Python, and what it holds. Linux only."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

BARE = [os.path.realpath(sys.executable), "-I", "-S", "-c", "pass"]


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


def megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def cpu_ms(pid):
    threads = Path(f"/proc/{pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e6


def bare_seconds():
    with Stopwatch() as watch:
        times = [subprocess.run(BARE, capture_output=True) and watch.seconds for _ in range(51)]
    return statistics.median(times)
