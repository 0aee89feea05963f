"""Open the sockets and the database of a process, and run its actors under the supervisor."""

import logging
import os
import signal
import time
from collections.abc import AsyncGenerator, Iterable
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import cast, get_args

import pynng
import trio

from ..actors.privacy.redactor import Redactor
from ..actors.privacy.rules import load_rules
from ..actors.runtime.children import open_child
from ..actors.runtime.crashes import describe, trace
from ..actors.runtime.feed import Feed
from ..actors.runtime.inbox import Inbox, open_inbox
from ..actors.runtime.lifetime import Lifetime
from ..actors.runtime.reference import Reference, open_reference
from ..actors.runtime.supervisor import Child, Supervisor
from ..actors.runtime.watchdog import Watchdog
from ..bridges.hook_client import REPLACED, socket_folder
from ..protocol.errors import HardwonError, Unavailable
from ..protocol.memory import Body
from ..protocol.messages import ActorName
from ..protocol.news import News
from ..protocol.settings import Settings, load_settings
from ..storage import cursors, erasure, jobs, wal
from ..storage.database import open_database
from . import system, upgrades
from .actors import Process, make_actor
from .home import command_for, database_file, feed_address
from .sockets import dial, listen

log = logging.getLogger(__name__)

_FEED_BUFFER = 1024
_LOG_SIZE, _OLD_LOGS = 2**20, 2
_HEAD_START_S = 0.1  # Of the actors that the first hook needs.
# No memory is spent on them unasked.
_ON_DEMAND: tuple[ActorName, ...] = ("historian", "admin", "envoy")


def _actors(settings: Settings) -> list[ActorName]:
    return [name for name in get_args(ActorName) if name != "encoder" or settings.semantic != "off"]


def _address(name: ActorName, home: Path, settings: Settings) -> str:
    if settings.own_process or name in ("gateway", "encoder"):
        return f"ipc://{socket_folder(str(home))}/{name}"
    return f"inproc://{name}"


def _is_busy(process: Process) -> bool:
    db = process.db.reader
    has_work = cursors.count_pending(db, None) > 0 or jobs.any_due(db, time.time())
    return has_work and not process.supervisor.down


def _post(notifier: Reference | None, publisher: pynng.Pub0, news: News) -> None:
    """An event is in the journal already, and so is news only while somebody watches."""
    if notifier and (news.kind != "event" or publisher.pipes):
        notifier.tell(news)


@asynccontextmanager
async def _open_process(
    home: Path, settings: Settings, here: Iterable[ActorName]
) -> AsyncGenerator[Process]:
    redactor = Redactor(load_rules())
    Watchdog.stop()  # Until the next turn of the loop: migrating a large store is no hang.
    async with open_database(database_file(home)) as db:
        with ExitStack() as sockets:
            publisher = sockets.enter_context(pynng.Pub0(send_buffer_size=_FEED_BUFFER))
            inboxes: dict[ActorName, Inbox] = {}
            for name in here:
                address = _address(name, home, settings)
                inboxes[name] = sockets.enter_context(
                    open_inbox(name, address, settings.hang_limit_s, listen)
                )
            if "notifier" in inboxes:
                listen(publisher, feed_address(home))
            peers: dict[ActorName, Reference] = {}
            for name in _actors(settings)[1:] if "encoder" not in here else ():
                # One waiting wake stands for any number of them.
                queue = _FEED_BUFFER if name == "notifier" else 1
                peers[name] = sockets.enter_context(
                    open_reference(name, _address(name, home, settings), queue, dial)
                )
            feed = Feed(partial(_post, peers.get("notifier"), publisher), time.time)
            lifetime = Lifetime(
                settings.idle_exit_s, partial(_check_home, home, upgrades.stamp(home))
            )
            async with trio.open_nursery() as couriers:
                for peer in peers.values():
                    couriers.start_soon(peer.deliver)
                yield Process(
                    home=home,
                    settings=settings,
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
    if name in _ON_DEMAND:
        await process.inboxes[name].wait_for_a_request()
    elif name not in ("gateway", "retrieval"):
        with trio.move_on_after(_HEAD_START_S):
            await process.lifetime.first_request.wait()
    await make_actor(name, process).run(process.inboxes[name])


async def _run_elsewhere(name: ActorName, home: Path) -> None:
    async with open_child([*command_for("supervise", home), name]) as child:
        raise HardwonError(f"its process ended with status {await child.wait()}")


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
    if not system.holds_lock(home / "supervisor.lock"):
        os._exit(0)  # pyright: ignore[reportPrivateUsage]


def _check_home(home: Path, stamp: list[object]) -> None:
    _leave_if_disowned(home)
    if upgrades.stamp(home) != stamp:
        raise Unavailable(REPLACED)


async def _stop_on_signal(lifetime: Lifetime) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async for _ in signals:
            lifetime.stop()


async def _supervise(home: Path, settings: Settings) -> None:
    here: list[ActorName] = [
        n for n in _actors(settings) if n not in (*settings.own_process, "encoder")
    ]
    mend = None
    if wal.was_left(database_file(home)):
        from . import aftermath  # Here, because most supervisors follow an orderly end.

        aftermath.report_a_damaged_wal(home)
        mend = aftermath.withdraw_again
    async with _open_process(home, settings, here) as process:
        if mend:
            await mend(process)
        process.feed.alert("start", None, f"pid {os.getpid()}")
        async with trio.open_nursery() as nursery:
            nursery.start_soon(
                process.supervisor.run, [_child(name, process) for name in _actors(settings)]
            )
            nursery.start_soon(_stop_on_signal, process.lifetime)
            await process.lifetime.wait(partial(_is_busy, process))
            nursery.cancel_scope.cancel()
        await process.inboxes["gateway"].let_callers_leave()
        _leave_if_disowned(home)
    log.info("supervisor stopped")


async def _serve_alone(home: Path, settings: Settings, name: ActorName) -> None:
    async with _open_process(home, settings, [name]) as process, trio.open_nursery() as nursery:
        nursery.start_soon(_run_actor, name, process)
        await system.wait_for_end_of_input()
        nursery.cancel_scope.cancel()


def _traces_of(bodies: list[Body]) -> erasure.Traces:
    from ..actors.traces import Traces  # Here, because few supervisors erase anything.

    return Traces(bodies)


def _erase_what_was_forgotten(home: Path) -> None:
    """The lock is still held, so no other supervisor can start meanwhile."""
    if erasure.erase_text(database_file(home), _traces_of):
        for file in home.glob("*.log*"):
            file.write_bytes(b"")
        erasure.erase_remains(database_file(home))


class _LogFile(logging.FileHandler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            if os.path.getsize(self.baseFilename) >= _LOG_SIZE:
                from logging.handlers import RotatingFileHandler  # Here: it costs 0.5 MB.

                self.close()  # The next record opens it again.
                RotatingFileHandler(
                    self.baseFilename, backupCount=_OLD_LOGS, delay=True
                ).doRollover()
        with suppress(OSError):
            super().emit(record)


def _log_to(file: Path) -> None:
    handler = _LogFile(file, encoding="utf-8")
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
            system.write_to_lock(home / "supervisor.lock", f"{os.getpid()}\n")  # For people.
            upgrades.refresh_client(home)
            trio.run(_supervise, home, settings, instruments=watchdog)
            Watchdog.stop()
            _erase_what_was_forgotten(home)
    except Exception as error:
        log.error("gave up: %s\n%s", describe(error), trace(error))
        return describe(error)
    return None
