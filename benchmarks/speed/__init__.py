"""What Hardwon costs: `python -m benchmarks.speed [MEMORIES ...]`. Linux only, for /proc.

Times are medians, as multiples ("x") of `python -I -S -c pass` in the same rounds. A hook is timed
as its host runs it: the installed command, through a shell. Exits 1 if a target is missed.
"""
