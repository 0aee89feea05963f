"""Run a program whose wall clock is off by the seconds in a file: `shifted_clock.py FILE PROGRAM…`."""

import runpy
import sys
import time

FILE, real_ns = sys.argv[1], time.time_ns


def time_ns():
    with open(FILE) as file:
        return real_ns() + int(file.read()) * 10**9


time.time_ns, time.time = time_ns, lambda: time_ns() / 10**9
del sys.argv[:2]
runpy.run_path(sys.argv[0], run_name="__main__")
