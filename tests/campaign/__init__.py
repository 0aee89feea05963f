"""The fault campaign: `python -m benchmarks.faults`. docs/faults.md has its method.

A scenario is a generator. It stages a fault under load, ends it, and yields a name for that step.
"""

import traceback
from collections import Counter
from functools import partial
from typing import NamedTuple

from . import actors, clocks, damage, disks, invariants, kills, processes, versions
from .trial import Unfit


def scenarios(kill_count):
    return {
        "kills": partial(kills.kills, count=kill_count),
        "freeze": kills.freeze,
        "own-process": kills.own_process,
        "crashes": actors.crashes,
        "hangs": actors.hangs,
        "floods": actors.floods,
        "full-disk": disks.full_disk,
        "size-limit": disks.size_limit,
        "read-only": disks.read_only,
        "damaged-database": damage.database,
        "damaged-wal": damage.wal,
        "damaged-spool": damage.spool,
        "clock-jumps": clocks.jumps,
        "versions": versions.in_turn,
    }


class Step(NamedTuple):
    name: str
    violations: list[str]
    figures: str
    remarks: list[str]
    is_skipped: bool = False


def run(scenario, trial):
    """Yields each step as it is checked. The short form checks once, at the end."""
    steps = []

    def checked(name):
        found = list(invariants.violations(trial))
        remarks, trial.remarks = trial.remarks, []
        return Step(name, found, _figures(trial), remarks)

    try:
        trial.begin()
        for name in scenario(trial):
            steps.append(name)
            if not trial.short:
                yield (step := checked(name))
                if step.violations:
                    return  # The later steps would only find the same again.
        if trial.short:
            yield checked(", ".join(steps))
    except Unfit as why:
        yield Step("", [], "", [str(why)], is_skipped=True)
    except Exception:
        yield Step("", [*trial.ledger.violations, traceback.format_exc()], _figures(trial), [])
    finally:
        for pid in processes.of(trial.lab):
            processes.kill(trial.lab, pid)


def _figures(trial):
    ledger = trial.ledger
    figures = [
        f"{len(ledger.events):,} events",
        f"{len(ledger.withdrawn)} revoked",
        f"{len(ledger.shown)} memories shown",
        f"slowest hook {max(ledger.seconds, default=0):.2f} s",
        *(f"{number} lost as {why}" for why, number in Counter(ledger.lost.values()).items()),
    ]
    return ", ".join(figures)
