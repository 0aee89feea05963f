"""Run a command in a process that is forked from one which has imported the command line.

The imports are most of what a command costs, and the tests run thousands.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

_PRELOADED = ("command_line", "grammar.guide", "ids", "commands.governing", "commands.search")
_PRELOADED += ("commands.status", "commands.tasks", "commands.review", "commands.admin")
_PRELOADED += ("commands.notes", "commands.skills")
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, *(f"hardwon.console.{name}" for name in _PRELOADED)])


def _become(argv, cwd, env, folder):
    from hardwon.console.main import main

    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number in (1, 2):
        os.dup2(os.open(f"{folder}/{number}", os.O_WRONLY | os.O_CREAT), number)
    sys.argv = argv
    sys.exit(main())


def run(argv, cwd, env):
    argv = list(map(os.fspath, argv))
    with tempfile.TemporaryDirectory() as folder:
        process = _context.Process(target=_become, args=(argv, cwd, env, folder), daemon=True)
        process.start()
        process.join()
        out, err = (Path(folder, name).read_text("utf-8") for name in "12")
    return subprocess.CompletedProcess(argv, process.exitcode, out, err)
