"""The short form of the fault campaign, through its command; and that it can fail."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from . import campaign
from .campaign import invariants
from .campaign.trial import Trial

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


DAMAGE = """
INSERT INTO events SELECT {columns} FROM events WHERE kind = 'start';
UPDATE events SET conflicted = 1 WHERE kind = 'command';
INSERT INTO set_aside VALUES ('capture', 1);
UPDATE search_data SET block = zeroblob(length(block)) WHERE id > 10;
PRAGMA writable_schema = ON;
UPDATE sqlite_schema SET sql = replace(sql, 'absorbed = 0', 'absorbed = 1')
WHERE name = 'events_from_hooks';
"""


def test_each_invariant_can_be_broken(shop, monkeypatch):
    trial = Trial(shop, seed=1, short=True, is_timed=True)
    ledger, load = trial.ledger, trial.load
    ((module, id_),) = load.add_notes(1).items()
    ledger.withdrawn[id_] = module  # But the store was never told.
    assert invariants.happens(lambda: load.meet(module))
    load.chat().start()
    ledger.events.append("never sent")
    ledger.notes["other"], ledger.lessons["untaught"] = "m_neverstored", []
    ledger.seconds.append(2.5)
    next(shop.lab.data.glob("*.pyc")).unlink()
    load.chat().start()
    shop.settle()
    shop.lab.stop()
    with closing(sqlite3.connect(shop.lab.data / "hardwon.db")) as db:
        others = {"seq": "NULL", "call": "'again'"}
        columns = [
            others.get(name, name) for _, name, *_ in db.execute("PRAGMA table_info(events)")
        ]
        db.executescript(DAMAGE.format(columns=", ".join(columns)))
    shop.settle()

    monkeypatch.setattr(invariants, "happens", lambda condition, limit_s=0: condition())
    with subprocess.Popen(["sh", "-c", "read _", shop.lab.data], stdin=subprocess.PIPE):
        found = "\n".join(invariants.violations(trial))
    for said in (
        "a new note is not shown",
        "harmless events were set aside",
        "processes are left over",
        "the integrity check says",
        "the text index is damaged",
        "acknowledged events are missing",
        "there more than once",
        "contradict themselves",
        "acknowledged notes are missing",
        "revoked memories are back",
        "was learned 0 times",
        "ran past their deadline",
        "was injected after it was revoked",
        "a hook ended with 2",
    ):
        assert said in found
