"""Plant a fault in one actor of the real supervisor. See `faulty_supervisor.py`."""

import json
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

from hardwon.actors.files import replace_file
from hardwon.bridges import hook_client

# What only the commit of each actor holds.
COMMITS = {
    "gateway": "INSERT INTO events",
    "capture": "INSERT INTO findings",
    "curator": "INSERT INTO history",
    "retrieval": "Recall",
    "guard": "judged_calls",
    "scheduler": "INSERT OR IGNORE INTO jobs",
    "historian": "UPDATE batch_items SET failure",
    "notifier": "event",
    "envoy": "",
}


def start(shop):
    """As a hook would, with the installed launcher. A command would start the one with no fault."""
    shop.lab.await_supervisor()
    home = str(shop.lab.data)
    launcher = (shop.lab.data / "launcher").read_bytes().split(b"\0")
    hook_client.connect(home, time.monotonic() + 30, lambda: launcher).close()


def describe(shop, actor, on, how, when, times=1):
    """A faulty supervisor reads it anew at each moment at which it could strike."""
    fault = {"actor": actor, "on": on, "how": how, "when": when, "times": strikes(shop) + times}
    replace_file(shop.lab.data / "fault.json", json.dumps(fault).encode())


def make_faulty(shop):
    data = shop.lab.data
    script = Path(__file__).with_name("faulty_supervisor.py")
    launcher = "\0".join([sys.executable, str(script), str(data)])
    if (data / "launcher").read_text() != launcher:
        shop.lab.stop()  # Or the next hook would have to wait for its successor.
        (data / "launcher").write_text(launcher)


def plant(shop, actor, on, how, when="before", times=1, commit=None):
    describe(shop, actor, [commit or COMMITS[actor], on], how, when, times)
    make_faulty(shop)
    if how == "hang":
        shop.lab.stop()
        shop.lab.configure("hang_limit_s = 1")
    start(shop)


def strikes(shop):
    file = shop.lab.data / "strikes"
    return file.stat().st_size if file.exists() else 0


def rows(shop, sql):
    with closing(sqlite3.connect(shop.lab.data / "hardwon.db")) as db:
        return db.execute(sql).fetchall()
