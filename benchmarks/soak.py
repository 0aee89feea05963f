"""A steady mixed load. It exits 1 unless memory, threads and descriptors are flat."""

import argparse
import os
import statistics
import sys
import time
import uuid
from pathlib import Path
from typing import NamedTuple

from tests.campaign import invariants
from tests.campaign.trial import Trial
from tests.lab import missing
from tests.mcp_client import serve

from . import scratch_project

_ROWS = 12


class Sample(NamedTuple):
    memory: float  # Resident, in MB.
    threads: int
    descriptors: int


# By how much the last third may lie above the middle one. Threads and readers follow the
# number of requests at once, and each reader has two descriptors.
_ALLOWED = Sample(memory=2, threads=2, descriptors=4)


def _sample(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    status = {name: value for name, _, value in (line.partition(":") for line in lines)}
    kilobytes = int(status["VmRSS"].split()[0])
    return Sample(kilobytes / 1000, int(status["Threads"]), len(os.listdir(f"/proc/{pid}/fd")))


def _median(samples):
    return Sample(*map(statistics.median, zip(*samples, strict=True)))


def _the_rest(trial, call):
    """What the campaign's load leaves out: the other kinds of hook, other commands, and MCP."""
    chat, word = trial.shop.chat(), uuid.uuid4().hex
    chat.start()
    chat.prompt(f"Rename {word} in the vendor folder. 然后运行测试。")
    chat.asks("Bash", command=f"make {word}")
    chat.tool("PostToolUse", "Read", {"file_path": str(trial.shop.path / "app.py")})
    chat.create("app.py", f"name = '{word}'\n")
    chat.edit("app.py", word, word.upper())
    helper = chat.subagent(word)
    helper.send("SubagentStart")
    helper.fails("pytest", missing(f"m{word}"))
    helper.send("SubagentStop", last_assistant_message="It fails.")
    chat.compact()
    chat.stop(f"{word} is renamed.")
    chat.send("SessionEnd", reason="other")
    note = trial.random.choice(list(trial.ledger.notes.values()))
    call("knowledge_search", query=f"vendor {word}")
    call("knowledge_read", id=note)
    call("work_memory_search", query="renamed")
    trial.load.command(*trial.random.choice([["show", note], ["why"], ["stumbles"], ["jobs"]]))


def _soak(trial, seconds):
    shop, samples, printed = trial.shop, [], 0
    trial.begin()
    shop.cli("guard", "observe")
    pid, began = shop.status().pid, time.monotonic()
    print("minute   events   memory (MB)   threads   descriptors")
    with shop.tail(), serve(shop.lab, shop.path) as call, trial.load.running():
        while (elapsed := time.monotonic() - began) < seconds:
            _the_rest(trial, call)
            time.sleep(0.5)
            status = shop.status()
            if status.pid != pid:
                sys.exit(f"The supervisor did not last:\n{trial.log()[-2000:]}")
            samples.append(now := _sample(pid))
            if elapsed >= printed * seconds / _ROWS:
                printed += 1
                row = f"{elapsed / 60:6.1f} {status.events:8,} {now.memory:13.1f}"
                print(f"{row} {now.threads:9} {now.descriptors:13}", flush=True)
    trial.expect("restart" not in trial.log(), "an actor was restarted")
    return samples


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.soak", description=__doc__)
    parser.add_argument("minutes", nargs="?", type=float, default=60, help="default: 60")
    if not 0.5 <= (minutes := parser.parse_args().minutes) <= 10_000:
        parser.error("it takes from 0.5 to 10,000 minutes.")
    with scratch_project() as shop:
        trial = Trial(shop, seed=1, short=False, is_timed=False)
        trial.load.pause_s = 0.15
        samples = _soak(trial, minutes * 60)
        faults = list(invariants.violations(trial))
    third = max(len(samples) // 3, 1)  # The first is the warm-up.
    middle, last = _median(samples[-2 * third :][:third]), _median(samples[-third:])
    for name, before, after, allowed in zip(Sample._fields, middle, last, _ALLOWED, strict=True):
        is_flat = after - before <= allowed
        verdict = "flat" if is_flat else "GROWS"
        print(f"{name}: {verdict}, from {before:.1f} to {after:.1f} (allowed: {allowed} more)")
        faults += [] if is_flat else [f"growth of {name}"]
    sys.exit(f"Failed: {'; '.join(faults)}." if faults else 0)


if __name__ == "__main__":
    main()
