"""Two copies of the program are installed in turn, while commands come from both."""

import shutil
import subprocess
import sys
from pathlib import Path

from hardwon.console import main
from hardwon.storage.migrations import MIGRATIONS

from ..lab import HARDWON
from .invariants import happens

_LAYERS = ("protocol", "storage", "actors", "bridges", "console")
_PROGRAM = """#!{python}
import sys
sys.path.insert(0, {folder!r})
from hardwon.console.main import main
sys.exit(main())
"""


def _copy_of_the_program(folder):
    source = Path(main.__file__).parents[1]
    for layer in _LAYERS:
        shutil.copytree(source / layer, folder / "lib/hardwon" / layer)
    (folder / "lib/hardwon/__init__.py").touch()
    program = folder / "hardwon"
    program.write_text(_PROGRAM.format(python=sys.executable, folder=str(folder / "lib")))
    program.chmod(0o700)
    return program


def _install(trial, program):
    command = [program, "install", "claude-code", "codex"]
    subprocess.run(command, env=trial.lab.cli_env(), check=True, capture_output=True)
    trial.work()


def in_turn(trial):
    lab, newer = trial.lab, _copy_of_the_program(trial.lab.root / "newer")
    trial.load.programs.append(newer)
    turns = [newer, HARDWON] * trial.size(5, 0)
    before = trial.log().count("supervisor start")
    with trial.load.running():
        for program in turns:
            _install(trial, program)
    starts = trial.log().count("supervisor start") - before
    trial.expect(starts == len(turns), f"{len(turns)} handovers took {starts} starts")
    yield "with one schema"

    step = newer.parent / f"lib/hardwon/storage/schema/{len(MIGRATIONS) + 1:02}-later.sql"
    step.write_text("CREATE INDEX events_of_a_later_version ON events (digest);")
    with trial.load.running():
        _install(trial, newer)
        is_copied = happens(lambda: trial.status() and list(lab.data.glob("backups/*schema*")))
        trial.expect(is_copied, "the database was not copied before its schema changed")
        _install(trial, HARDWON)
        is_refused = happens(lambda: "newer Hardwon" in trial.said_by("status"))
        trial.expect(is_refused, "the older program does not say that the database is newer")
        _install(trial, newer)
    yield "with a newer schema"
