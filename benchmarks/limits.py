"""`python -m benchmarks.limits [WORD]`: each limit of docs/limits.md, at it and beyond, on Linux.

With a word, only the limits whose name has it are tried.
"""

import re
import sys
import time
from pathlib import Path

from tests.limits import CHEAP, CPU_S, DONE, HEAVY, MEMORY, cap

from . import scratch_project


def main(word=""):
    print(f"Each process may have {MEMORY >> 20:,} MiB of address space and {CPU_S} s of CPU.")
    print(f"{'':<28}{'limit':>12}{'at it':>9}{'beyond':>9}{'supervisor':>12}")
    misses = 0
    for limit in (each for each in CHEAP + HEAVY if word in each.name):
        with scratch_project() as shop:
            times, faults, peak = "", [], 0
            for size, wanted in ((limit.most, DONE), (limit.beyond or limit.most + 1, limit.cause)):
                cap(shop.status().pid)
                began = time.perf_counter()
                told = limit.trial(shop, size)
                times += f"{time.perf_counter() - began:>7.1f} s"
                faults += [f"  At {size:,}: {told[:500]}"] * (wanted not in told)
                status = Path(f"/proc/{shop.status().pid}/status").read_text()
                peak = max(peak, int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1000)
        print(
            f"{limit.name:<28}{limit.most:>12,}{times}{peak:>9} MB", *faults, sep="\n", flush=True
        )
        misses += len(faults)
    return f"{misses} trials went wrong." if misses else None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
