"""The wall clock of the hooks and the supervisor jumps. This machine's own is left alone."""

import shlex
import sys
from pathlib import Path

from hardwon.actors.files import replace_file

from ..faults import rows
from .invariants import happens

_HOUR, _DAY = 3600, 86_400
_SHIFTED = str(Path(__file__).with_name("shifted_clock.py"))


def jumps(trial):
    lab, ledger, file = trial.lab, trial.ledger, trial.lab.root / "clock"
    trial.instead(
        "Steps are ordered by the clock, so a fix that spans a jump may not be learned."
        " Its events must all be there."
    )
    lab.stop()
    file.write_text("0")
    launcher = lab.data / "launcher"
    launcher.write_text("\0".join([sys.executable, _SHIFTED, str(file), launcher.read_text()]))
    shifted = f" -I -S {shlex.join([_SHIFTED, str(file)])} "
    trial.load.wrap_hook = lambda words: [*words[:-1], words[-1].replace(" -I -S ", shifted, 1)]
    offset = 0
    for jump in trial.size(
        [_HOUR, -2 * _HOUR, 30 * _DAY, -60 * _DAY, -5, 30 * _DAY], [_DAY, -2 * _DAY]
    ):
        with trial.load.running():
            trial.work()
            trial.shop.remember(f"The clock is off by {offset} s.")  # So that a job is waiting.
            finished = set(ledger.lessons)
            replace_file(file, str(offset := offset + jump).encode())
            begun = set(trial.load.modules)
            trial.work()
        ledger.excuse(begun - finished, "it spans a jump")
        is_done = happens(lambda: not rows(trial.shop, "SELECT * FROM jobs"), limit_s=45)
        trial.expect(is_done, f"a job still waits: {rows(trial.shop, 'SELECT * FROM jobs')}")
        yield f"by {jump:+,} s"
