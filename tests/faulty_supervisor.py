"""The real supervisor, with a fault planted in one actor: `python faulty_supervisor.py HOME [ACTOR]`.

`HOME/fault.json` names the actor, `when` (before or after its commit), `how` (crash, lag, hang, spin or kill),
the text that sets the fault off, and how many `times`. For retrieval and the notifier
the moment is that of their answer. With `when` as asked or answered, it is that of any request.
"""

import dataclasses
import json
import os
import signal
import sys
from pathlib import Path

import trio

from hardwon.actors.runtime.inbox import Inbox
from hardwon.console import wiring

HOME = Path(sys.argv[1])
STRIKES = HOME / "strikes"  # A file, so that the count outlives a kill.


async def strike(actor, moment, subject):
    fault = json.loads((HOME / "fault.json").read_text())  # A test may plant the next at any time.
    if (actor, moment) != (fault["actor"], fault["when"]) or not all(
        text in repr(subject) for text in fault["on"]
    ):
        return
    with STRIKES.open("a") as strikes:
        if strikes.tell() >= fault["times"]:
            return
        strikes.write(".")
    if fault["how"] == "lag":
        await trio.sleep(0.5)
        return
    if fault["how"] == "hang":
        await trio.sleep_forever()
    while fault["how"] == "spin":
        pass
    if fault["how"] == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    raise RuntimeError("planted")


def faulty(actor, effect, moments=("before", "after")):
    async def with_fault(subject, *rest):
        await strike(actor, moments[0], subject)
        result = await effect(subject, *rest)
        await strike(actor, moments[1], subject)
        return result

    return with_fault


def make_actor(name, process, make=wiring.make_actor):
    db = dataclasses.replace(process.db)
    db.write = faulty(name, db.write)
    actor = make(name, dataclasses.replace(process, db=db, publish=faulty(name, process.publish)))
    if name == "retrieval":
        actor._handle = faulty(name, actor._handle)
    if name == "envoy":
        actor._sync = faulty(name, actor._sync)
    return actor


def serve(inbox, decoder, handle, serve=Inbox.serve):
    return serve(inbox, decoder, faulty(inbox.name, handle, ("asked", "answered")))


def command_for(role, home):
    """So that an actor in its own process has the fault too."""
    return [sys.executable, __file__, str(home)]


Inbox.serve, wiring.make_actor, wiring.command_for = serve, make_actor, command_for
os.umask(0o077)
sys.exit(wiring.run(HOME, *sys.argv[2:]))
