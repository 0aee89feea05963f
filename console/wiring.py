"""Put the actors, their sockets and the database together."""

import logging
import logging.handlers
import os
import signal
import subprocess
import sys
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast, get_args

import pynng
import trio

from ..actors.capture.actor import Capture
from ..actors.curator.actor import Curator
from ..actors.gateway.actor import Gateway
from ..actors.gateway.places import Places
from ..actors.gateway.recorder import Recorder
from ..actors.gateway.spool import Spool
from ..actors.notifier import Notifier
from ..actors.privacy.redactor import Redactor
from ..actors.privacy.rules import load_rules
from ..actors.retrieval.actor import Retrieval
from ..actors.runtime.crashes import describe, trace
from ..actors.runtime.feed import Feed
from ..actors.runtime.inbox import Inbox, open_inbox
from ..actors.runtime.lifetime import Lifetime
from ..actors.runtime.reference import Reference, open_reference
from ..actors.runtime.supervisor import Child, Supervisor
from ..actors.runtime.watchdog import Watchdog
from ..bridges.hook_client import socket_folder
from ..bridges.hosts import HOSTS
from ..protocol.errors import HardwonError
from ..protocol.messages import ActorName
from ..protocol.settings import Settings, load_settings
from ..storage import cursors
from ..storage.database import Database, open_database
from .home import feed_address, supervisor_command

log = logging.getLogger(__name__)

ACTORS: tuple[ActorName, ...] = get_args(ActorName)

_FEED_BUFFER = 1024
_LOG_SIZE, _OLD_LOGS = 2**20, 2

Actor = Gateway | Capture | Curator | Retrieval | Notifier


@dataclass
class Process:
    """What the actors of one process are handed. It outlives their restarts."""

    home: Path
    db: Database
    inboxes: dict[ActorName, Inbox]
    peers: dict[ActorName, Reference]
    publish: Callable[[bytes], Awaitable[None]]
    feed: Feed
    supervisor: Supervisor
    lifetime: Lifetime
    redactor: Redactor

    @property
    def spool(self) -> Spool:
        return Spool(self.home / "spool")

    def is_busy(self) -> bool:
        return not self.supervisor.down and cursors.count_pending(self.db.reader, None) > 0


def make_actor(name: ActorName, process: Process) -> Actor:
    db, feed = process.db, process.feed
    match name:
        case "gateway":
            places = Places(db, os.path.realpath(Path.home()))
            recorder = Recorder(db, HOSTS, process.redactor, places, process.spool)
            troubles = process.supervisor.troubles
            return Gateway(db, recorder, process.peers, feed, process.lifetime, troubles)
        case "capture":
            return Capture(db, process.peers["curator"], feed)
        case "curator":
            return Curator(db, process.redactor, feed)
        case "retrieval":
            return Retrieval(db, feed.now)
        case "notifier":
            return Notifier(process.publish, feed.now)


def _address(name: ActorName, home: Path, settings: Settings) -> str:
    if settings.own_process or name == "gateway":
        return f"ipc://{socket_folder(str(home))}/{name}"
    return f"inproc://{name}"


@asynccontextmanager
async def _open_process(
    home: Path, settings: Settings, here: Iterable[ActorName]
) -> AsyncGenerator[Process]:
    redactor = Redactor(load_rules())
    async with open_database(home / "hardwon.db") as db:
        with ExitStack() as sockets:
            publisher = sockets.enter_context(pynng.Pub0(send_buffer_size=_FEED_BUFFER))
            inboxes: dict[ActorName, Inbox] = {}
            for name in here:
                address = _address(name, home, settings)
                inboxes[name] = sockets.enter_context(
                    open_inbox(name, address, settings.hang_limit_s)
                )
            if "notifier" in inboxes:
                publisher.listen(feed_address(home))
            peers: dict[ActorName, Reference] = {}
            for name in ACTORS[1:]:
                # One waiting wake stands for any number of them.
                queue = _FEED_BUFFER if name == "notifier" else 1
                peers[name] = sockets.enter_context(
                    open_reference(name, _address(name, home, settings), queue)
                )
            feed = Feed(peers["notifier"].tell, time.time)
            lifetime = Lifetime(settings.idle_exit_s, partial(_leave_if_disowned, home))
            async with trio.open_nursery() as couriers:
                for peer in peers.values():
                    couriers.start_soon(peer.deliver)
                yield Process(
                    home=home,
                    db=db,
                    inboxes=inboxes,
                    peers=peers,
                    publish=publisher.asend,
                    feed=feed,
                    supervisor=Supervisor(feed),
                    lifetime=lifetime,
                    redactor=redactor,
                )
                couriers.cancel_scope.cancel()


async def _run_actor(name: ActorName, process: Process) -> None:
    await make_actor(name, process).run(process.inboxes[name])


async def _run_elsewhere(name: ActorName, home: Path) -> None:
    """The child watches its input, so it ends with this process even if this one is killed."""
    child = await trio.lowlevel.open_process(
        [*supervisor_command(home), name], stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    try:
        raise HardwonError(f"its process ended with status {await child.wait()}")
    finally:
        with trio.CancelScope(shield=True):
            child.kill()
            await child.wait()
            if child.stdin:
                await child.stdin.aclose()


async def _nobody(_cause: str) -> None:
    """Stands in for a process, whose callers find its socket closed."""
    await trio.sleep_forever()


def _child(name: ActorName, process: Process) -> Child:
    if inbox := process.inboxes.get(name):
        return Child(
            name, partial(_run_actor, name, process), inbox.refuse, essential=name == "gateway"
        )
    return Child(name, partial(_run_elsewhere, name, process.home), _nobody)


def _leave_if_disowned(home: Path) -> None:
    """If the data folder was deleted, take no more events, and unlink no successor's sockets."""
    with suppress(OSError):
        if os.path.samestat(os.fstat(sys.stdin.fileno()), os.stat(home / "supervisor.lock")):
            return
    os._exit(0)  # pyright: ignore[reportPrivateUsage]


async def _stop_on_signal(lifetime: Lifetime) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async for _ in signals:
            lifetime.stop()


async def _supervise(home: Path, settings: Settings) -> None:
    here: list[ActorName] = [name for name in ACTORS if name not in settings.own_process]
    async with _open_process(home, settings, here) as process:
        process.feed.alert("start", None, f"pid {os.getpid()}")
        async with trio.open_nursery() as nursery:
            nursery.start_soon(process.supervisor.run, [_child(name, process) for name in ACTORS])
            nursery.start_soon(_stop_on_signal, process.lifetime)
            await process.lifetime.wait(process.is_busy)
            nursery.cancel_scope.cancel()
        await process.inboxes["gateway"].let_callers_leave()
        _leave_if_disowned(home)
    log.info("supervisor stopped")


async def _serve_alone(home: Path, settings: Settings, name: ActorName) -> None:
    async with _open_process(home, settings, [name]) as process, trio.open_nursery() as nursery:
        nursery.start_soon(_run_actor, name, process)
        await trio.lowlevel.wait_readable(sys.stdin.fileno())
        nursery.cancel_scope.cancel()


def _log_to(file: Path) -> None:
    handler = logging.handlers.RotatingFileHandler(
        file, maxBytes=_LOG_SIZE, backupCount=_OLD_LOGS, encoding="utf-8"
    )
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", handlers=[handler])
    logging.raiseExceptions = False  # A full disk is no reason to fail.


def run(home: Path, actor: str = "") -> str | None:
    """Run until stopped. Returns the cause if that was a failure."""
    _log_to(home / (f"{actor}.log" if actor else "hardwon.log"))
    try:
        settings = load_settings(home)
        watchdog = [Watchdog(settings.hang_limit_s)]
        if actor:
            trio.run(_serve_alone, home, settings, cast(ActorName, actor), instruments=watchdog)
        else:
            (home / "supervisor.lock").write_text(f"{os.getpid()}\n")  # For people to read.
            trio.run(_supervise, home, settings, instruments=watchdog)
    except Exception as error:
        log.error("gave up: %s\n%s", describe(error), trace(error))
        return describe(error)
    return None
