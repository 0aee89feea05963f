"""Make each actor from what its process holds. A restart makes it anew."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..actors.privacy.redactor import Redactor
from ..actors.runtime.feed import Feed
from ..actors.runtime.inbox import Inbox
from ..actors.runtime.lifetime import Lifetime
from ..actors.runtime.reference import Reference
from ..actors.runtime.supervisor import Supervisor
from ..protocol import paths
from ..protocol.messages import ActorName
from ..protocol.settings import Settings
from ..storage.database import Database
from .home import command_for
from .install.guard_marks import publish_marks
from .system import lower_priority

if TYPE_CHECKING:
    from ..actors.admin.skill_work.requests import SkillRequests


class Actor(Protocol):
    async def run(self, inbox: Inbox) -> None: ...


@dataclass
class Process:
    """What the actors of one process are handed. It outlives their restarts."""

    home: Path
    settings: Settings
    db: Database
    inboxes: dict[ActorName, Inbox]
    peers: dict[ActorName, Reference]
    publish: Callable[[bytes], Awaitable[None]]
    feed: Feed
    supervisor: Supervisor
    lifetime: Lifetime
    redactor: Redactor


def make_actor(name: ActorName, process: Process) -> Actor:
    """Each is imported only now, so that the hook of a cold start waits for just two of them."""
    db, feed, peers, settings = process.db, process.feed, process.peers, process.settings
    limit_s = settings.hang_limit_s * 0.8  # To give up on a peer before one counts as hung.
    match name:
        case "gateway":
            from ..actors.gateway.actor import Gateway
            from ..actors.gateway.commands import Router
            from ..actors.gateway.courier import Courier
            from ..actors.gateway.guard_check import GuardCheck
            from ..actors.gateway.ignoring import Ignoring
            from ..actors.gateway.pauses import Pauses
            from ..actors.gateway.places import Places
            from ..actors.gateway.recorder import Recorder
            from ..actors.gateway.spool import Spool
            from ..bridges.hosts import HOSTS

            places, spool = Places(db, paths.real(str(Path.home()))), Spool(process.home / "spool")
            ignoring = Ignoring(settings.ignore_paths, settings.ignore_commands)
            recorder = Recorder(
                db,
                HOSTS,
                process.redactor,
                places,
                spool,
                ignoring,
                Pauses(db, process.home / "off.list"),
            )
            router = Router(recorder, peers, process.supervisor.troubles, limit_s, feed.now)
            guard_check = GuardCheck(recorder, peers["guard"], limit_s)
            return Gateway(
                recorder,
                router,
                guard_check,
                Courier(db, peers["retrieval"], feed),
                peers["capture"],
                feed,
                process.lifetime,
                settings.keep_events_days,
            )
        case "retrieval":
            from ..actors.retrieval.actor import Retrieval

            return Retrieval(db, peers.get("encoder"), settings.pack_characters, feed.now)
        case "capture":
            from ..actors.capture.actor import Capture

            return Capture(db, peers["curator"], feed)
        case "curator":
            from ..actors.curator.actor import Curator

            return Curator(db, process.redactor, peers["scheduler"], feed)
        case "guard":
            from ..actors.guard.actor import Guard

            return Guard(db, process.redactor, feed, partial(publish_marks, process.home))
        case "scheduler":
            from ..actors.scheduler.actor import Scheduler, Slices, done_by
            from ..actors.scheduler.indexing import index_slice

            index = partial(
                index_slice, curator=peers["curator"], encoder=peers.get("encoder"), limit_s=limit_s
            )
            slices: Slices = {
                "index": index,
                "history": done_by(peers["historian"], limit_s),
                "review": done_by(peers["admin"], limit_s),
                "skill": done_by(peers["admin"], limit_s),
                "sync": done_by(peers["envoy"], limit_s),
                "release": done_by(peers["curator"], limit_s),
            }
            return Scheduler(db, slices, feed.now)
        case "historian":
            from ..actors.historian.actor import Historian

            reader = command_for("read-batch", process.home)
            return Historian(db, peers["curator"], peers["scheduler"], reader, limit_s, feed.now)
        case "admin":
            return _admin(process, limit_s)
        case "envoy":
            from ..actors.envoy import Envoy

            exchange = command_for("exchange", process.home)
            return Envoy(db, exchange, settings.sync_interval_s, feed.now)
        case "notifier":
            from ..actors.notifier.actor import Notifier

            return Notifier(db, process.publish)
        case "encoder":
            from ..bridges.embedders import open_embedder

            embedder = open_embedder(settings, process.home)  # First, as it names what is missing.
            from ..actors.encoder.actor import Encoder

            lower_priority()
            return Encoder(db, embedder)


def _admin(process: Process, limit_s: float) -> Actor:
    from ..actors.admin.actor import Admin
    from ..actors.admin.caller import Caller
    from ..actors.admin.consents import Resources
    from ..actors.admin.filing import ReplyFiler
    from ..bridges.hosts import PROVIDERS

    db, feed, home = process.db, process.feed, process.home
    resources = Resources(PROVIDERS, process.settings, home / "runs")
    caller = Caller(db, resources, process.redactor, feed)
    ask_curator = partial(process.peers["curator"].ask, limit_s=limit_s)

    @cache
    def skill_requests() -> "SkillRequests":
        from ..actors.admin.skill_work.context import Context
        from ..actors.admin.skill_work.jobs import JobRunner
        from ..actors.admin.skill_work.requests import SkillRequests
        from ..bridges.sandboxes.shell import find_sandbox

        sandbox = cache(partial(find_sandbox, [home]))
        context = Context(db, resources, caller, ask_curator, sandbox, home / "trials", feed.now)
        return SkillRequests(context, JobRunner(context), process.peers["scheduler"])

    return Admin(db, resources, caller, ReplyFiler(db, ask_curator, feed), skill_requests, feed.now)
