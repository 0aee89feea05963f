"""What absorbing costs: `python -m benchmarks.history [MEGABYTES]`. Linux only, for /proc.

`hardwon history absorb --yes` reads the transcripts of `past_work` while an agent goes on working.
The time runs until all is learned from. Exits 1 if a target is missed.
"""

import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from tests.lab import HARDWON, missing

from . import scratch_project
from .past_work import Work
from .texts import lines
from .timing import BARE, Stopwatch, cpu_ms, megabytes

SECONDS_FOR_500_MB, MOST_MB, MOST_BARE_STARTS = 60, 200, 3
BETWEEN_HOOKS_S, BETWEEN_FIXES = 0.2, 25  # The latter in hooks.


def children_of(pid):
    threads = Path(f"/proc/{pid}/task").iterdir()
    return [child for thread in threads for child in (thread / "children").read_text().split()]


def peak_megabytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def seconds_until_shown(shop, number):
    """From the pass of a live fix to its card in another conversation."""
    chat, error = shop.chat(), missing(f"live_{number}")
    chat.fails("python app.py", error)
    chat.passes(f"pip install live_{number}")
    chat.passes("python app.py")
    began = time.perf_counter()
    while "pip install" not in shop.chat().fails("python sync.py", error):
        time.sleep(0.1)
    return time.perf_counter() - began


def meanwhile(shop, absorbing, pid):
    """The times of bare starts, of hooks and of fixes, and each process's peak and CPU time."""
    chat, bare, hooks, fixes, processes = shop.chat(), [], [], [], {}
    while absorbing.poll() is None:
        number = len(hooks) + 1
        with Stopwatch() as watch:
            subprocess.run(BARE, input=b"", env=shop.lab.env, capture_output=True)
            bare.append(watch.seconds)
            chat.passes(f"make target_{number}", lines(2_000))
            hooks.append(watch.seconds)
        if number % BETWEEN_FIXES == 0:
            fixes.append(seconds_until_shown(shop, number))
        with suppress(OSError, IndexError):  # A child or a thread has just ended.
            for each in (pid, *children_of(pid)):
                processes[each] = peak_megabytes(each), cpu_ms(each) / 1000
        with suppress(subprocess.TimeoutExpired):
            absorbing.wait(BETWEEN_HOOKS_S)
    return bare, hooks, fixes, processes


def main(size=500):
    with scratch_project() as shop:
        work = Work(seed=1)
        work.write(shop.lab.home, shop.path, size * 10**6)
        print(", ".join(f"{number:,} {what}" for what, number in work.counts.most_common()))
        pid, began = shop.status().pid, time.perf_counter()
        command, env = [HARDWON, "history", "absorb", "--yes"], shop.lab.cli_env()
        with subprocess.Popen(command, cwd=shop.path, env=env, stdout=subprocess.DEVNULL) as run:
            bare, hooks, fixes, processes = meanwhile(shop, run, pid)
        status = shop.settle()
        seconds, after_mb = time.perf_counter() - began, megabytes(pid)
        assert (run.returncode, status.pid, status.set_aside, status.troubles) == (0, pid, 0, {})
        stored_mb = (shop.lab.data / "hardwon.db").stat().st_size / 10**6
    most_s = SECONDS_FOR_500_MB * max(size / 500, 0.2)
    memory = sum(peak for peak, _ in processes.values())
    ratio = statistics.median(hooks) / statistics.median(bare)
    print(f"{status.events:,} events, {status.memories:,} memories,", end=" ")
    print(f"{status.work_records:,} work records; the database has {stored_mb:.0f} MB")
    print(f"{seconds:.1f} s (target {most_s:.0f})")
    print("CPU of supervisor and reader:", ", ".join(f"{s:.1f} s" for _, s in processes.values()))
    print(f"{memory:.0f} MB as the sum of their peaks (target {MOST_MB}), {after_mb:.0f} MB after")
    print(f"Median hook: {ratio:.2f} bare starts (target {MOST_BARE_STARTS}),", end=" ")
    print(f"slowest of {len(hooks)}: {max(hooks) * 1000:.0f} ms")
    print(f"Longest wait for the card of {len(fixes)} live fixes: {max(fixes, default=0):.1f} s")
    return seconds > most_s or memory > MOST_MB or ratio > MOST_BARE_STARTS


if __name__ == "__main__":
    sys.exit("A target was missed." if main(*map(int, sys.argv[1:])) else 0)
