"""The short form of the fault campaign, through its command."""

import subprocess
import sys
from pathlib import Path

import pytest

from . import campaign

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")

_GROUPS = 3  # Each command installs once, and the groups can run side by side.


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    "names", [list(campaign.scenarios(0))[first::_GROUPS] for first in range(_GROUPS)], ids=" ".join
)
def test_the_invariants_hold(names):
    command = [sys.executable, "-m", "benchmarks.faults", "--short", *names]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(f" {name}" in done.stdout for name in names)
