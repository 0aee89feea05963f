"""Each actor is crashed, hung and flooded."""

import json
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import get_args

from hardwon.bridges import hook_client
from hardwon.console.client import Client
from hardwon.protocol import wire
from hardwon.protocol.admin import GetAdminStatus
from hardwon.protocol.batches import GetAbsorbed
from hardwon.protocol.errors import HardwonError
from hardwon.protocol.events import Place
from hardwon.protocol.messages import (
    ActorName,
    Advance,
    GetStatus,
    ManageJobs,
    Nearest,
    Search,
    ToAdmin,
    ToCurator,
    ToGuard,
    ToHistorian,
    ToRetrieval,
    ToScheduler,
    Wake,
)
from hardwon.protocol.news import News
from hardwon.protocol.notes import AddNotes, Note
from hardwon.protocol.tasks import SetGuard

from .. import faults, ollama
from ..lab import eventually
from .invariants import happens

ACTORS = get_args(ActorName)
_AT_ONCE = 100  # An inbox takes 64.
_SEARCH = Search(query="vendor folder", limit=5)
# A command that reaches each actor. The load alone reaches capture and the notifier.
_REQUESTS = {
    "curator": AddNotes(notes=[Note(key="", text="Releases are cut on Mondays.")]),
    "retrieval": _SEARCH,
    "guard": SetGuard(mode=None),
    "scheduler": ManageJobs(action="list"),
    "historian": GetAbsorbed(),
    "encoder": _SEARCH,
    "admin": GetAdminStatus(),
    "envoy": ManageJobs(action="run", kind="sync"),
}


@contextmanager
def _all_actors(trial, settings=""):
    with ollama.running() as server:
        trial.lab.stop()
        model = (
            f'semantic = "ollama"\nsemantic_model = "scripted"\nollama_port = {server.server_port}'
        )
        trial.lab.configure(f"{model}\n{settings}")
        yield


def _in_turn(trial, actors, stage):
    for group in trial.size([[actor] for actor in actors], [actors]):
        with trial.load.running():
            for actor in group:
                stage(actor)
            trial.work()
        yield ", ".join(group)


def _reach(trial, actor):
    with suppress(HardwonError, OSError):
        client = Client(trial.lab.data, str(trial.shop.path))
        client.about_project(_REQUESTS.get(actor, GetStatus()), object)
        return True


def _strike(trial, actor, how):
    """Before or after it handles a request, or around its commit if it learns from events."""
    moments = ["asked", "answered"]
    if actor in ("gateway", "capture", "curator"):
        moments += ["before", "after"]
    cause = (
        "its process ended" if actor == "encoder" else {"crash": "RuntimeError"}.get(how, "it hung")
    )

    def restarts():
        return trial.log().count(f"{actor} restart: {cause}")

    for when in trial.each(moments):
        before, on = restarts(), [faults.COMMITS[actor]] if when in ("before", "after") else []
        faults.describe(trial.shop, actor, on, how, when)
        is_back = happens(lambda before=before: (_reach(trial, actor), restarts() > before)[1])
        trial.expect(is_back, f"the {actor} was not restarted after a {how} ({when})")
        trial.expect(happens(lambda: _reach(trial, actor)), f"the {actor} does not answer again")


def _faults(trial, how, actors):
    with _all_actors(trial, "hang_limit_s = 1" * (how == "hang")):
        faults.describe(trial.shop, "", [], how, "never", times=0)
        faults.make_faulty(trial.shop)
        yield from _in_turn(trial, actors, lambda actor: _strike(trial, actor, how))


def crashes(trial):
    return _faults(trial, "crash", ACTORS)


def hangs(trial):
    """A hang takes a second, so the short form has those that no other test hangs."""
    return _faults(trial, "hang", trial.size(ACTORS, ["encoder", "admin", "envoy"]))


def _messages(place):
    asker = {"place": place, "by": "person", "conversation": ""}
    return {
        "capture": Wake(),
        "curator": ToCurator(request=_REQUESTS["curator"], **asker),
        "retrieval": ToRetrieval(request=_SEARCH, **asker),
        "guard": ToGuard(request=SetGuard(mode=None), **asker),
        "scheduler": ToScheduler(request=ManageJobs(action="run"), **asker),
        "historian": ToHistorian(request=GetAbsorbed(), **asker),
        "notifier": News(at=time.time(), kind="memory", project=place.project, text="A flood."),
        "encoder": Nearest(project=place.project, text="money", notes_only=False, limit=5),
        "admin": ToAdmin(request=GetAdminStatus(), **asker),
        "envoy": Advance(project=place.project, kind="sync"),
    }


def _hook(trial):
    session, now = str(uuid.uuid4()), time.time()
    payload = {"session_id": session, "cwd": str(trial.shop.path), "source": "startup"}
    payload = json.dumps(payload | {"hook_event_name": "SessionStart"}).encode()
    stamped = hook_client.stamp(session, now, now + 60, "claude-code", "SessionStart", payload)
    return stamped, f"{session} start"


def _flood(trial, actor):
    status = trial.shop.status()
    message = _messages(Place(project=status.project, checkout=status.root)).get(actor)
    path = f"{hook_client.socket_folder(str(trial.lab.data))}/{actor}"

    def dial():
        with suppress(FileNotFoundError, ConnectionRefusedError, BlockingIOError):
            return hook_client.dial(path, 60)

    def send(_):
        request, key = (wire.encode(message), None) if message else _hook(trial)
        reply = hook_client.exchange(eventually(dial, 60), request, time.monotonic() + 120)
        if key and reply[:1] == b"+":
            trial.ledger.events.append(key)
        return reply

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        replies = list(pool.map(send, range(trial.size(3000, _AT_ONCE))))
    refusals = {reply for reply in replies if reply[:1] != b"+"}
    if not trial.load.is_timed:  # The scripted model has a deadline too.
        refusals = {reply for reply in refusals if not reply.startswith(b"-Ollama does not answer")}
    trial.expect(not refusals, f"the {actor} refused requests: {refusals}")
    trial.expect(trial.shop.status().pid == status.pid, "the supervisor did not outlive the flood")


def floods(trial):
    """With one actor in its own process, each inbox is a socket in the lab's folder."""
    with _all_actors(trial, 'own_process = ["guard"]\n' + "hang_limit_s = 100" * trial.short):
        yield from _in_turn(trial, ACTORS, lambda actor: _flood(trial, actor))
