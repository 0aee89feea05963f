"""The team hub, in a real PostgreSQL on this machine: `python -m benchmarks.team [MEMORIES]`.

Exits 1 if a target is missed.
"""

import itertools
import multiprocessing
import random
import selectors
import socket
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial

from hardwon.actors.privacy.redactor import Redactor
from hardwon.actors.privacy.rules import load_rules
from hardwon.protocol.errors import HardwonError
from tests import postgres
from tests.lab import ids, missing
from tests.simulated_member import Member
from tests.team_lab import Team, new_hub

from . import scratch_project, seconds
from .texts import notes, text
from .timing import ratios

LONGEST_PULL_S, MOST_ROUND_TRIPS = 30, 1
MEMBERS, AT_ONCE, ROUNDS, CONTESTED = 200, 50, 3, 20
_inherited = {}  # By the workers, which are forked.
READY = b"Z\0\0\0\x05"  # With this the server ends the login, and each answer.


@contextmanager
def listening_in(port):
    """Yields a port that leads to that one, and a list of (whether the client sent it, bytes)."""
    heard = []

    def relay():
        with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", port)) as hub:
            waiting = selectors.DefaultSelector()
            waiting.register(client, selectors.EVENT_READ, hub)
            waiting.register(hub, selectors.EVENT_READ, client)
            while data := (key := waiting.select()[0][0]).fileobj.recv(65536):
                heard.append((key.fileobj is client, data))
                key.data.sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        (relaying := threading.Thread(target=relay, daemon=True)).start()
        yield listener.getsockname()[1], heard
        relaying.join()


def beside_hooks(shop, work):
    chat, hooks = shop.chat(), []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(seconds, work)
        while not (running.done() and hooks):
            hooks.append(seconds(lambda: chat.passes("ls")) * 1000)
            time.sleep(0.5)
    print(
        f"    hooks meanwhile: median {statistics.median(hooks):.0f} ms, slowest {max(hooks):.0f}"
    )
    return running.result()


def a_new_member(team, size):
    new_hub(team.pg, ["ann", "bob"], database=team.database)
    ann, bob = team.clone("ann", unaided=True), team.clone("bob", unaided=True)
    ann.load(*notes(size))
    ann.cli("team", "join")
    took = beside_hooks(ann, lambda: ann.cli("team", "rule", "knowledge", "--yes"))
    print(f"Sharing {size:,} memories: {took:.1f} s")
    ann.lab.stop()
    took = beside_hooks(bob, lambda: bob.cli("team", "join"))
    assert bob.status().memories == size
    print(f"A new member pulls them: {took:.1f} s (target {LONGEST_PULL_S})")
    calls = {
        "failing command, teammate's card": lambda: ids(bob.chat().fails("x", missing("pkg_4")))[0],
        "team status": lambda: bob.text("team"),
        "team sync, idle": lambda: bob.text("team", "sync"),
    }
    for name, (ratio, each) in ratios(bob, calls, 15).items():
        print(f"{name:<34}{ratio:7.2f} x {each * 1000:7.0f} ms")
    return took < LONGEST_PULL_S


def an_idle_sync(pg, folder, redactor):
    database, project = new_hub(pg, ["ann"])
    with closing(Member(folder / "idle", redactor).join(pg, database, project, "ann")) as member:
        member.remember(text(40))
        member.sync()
        with listening_in(pg.port) as (port, heard):
            member.join(pg, database, project, "ann", PGPORT=str(port)).sync()
    turns = itertools.groupby(heard, key=lambda each: each[0])
    answers = [b"".join(data for _, data in turn) for by_client, turn in turns if not by_client]
    login = next(n for n, data in enumerate(answers, 1) if READY in data)
    print(f"An idle sync: {len(answers) - login} round trip, after {login} to connect and log in")
    return len(answers) - login <= MOST_ROUND_TRIPS


def live(number, folder, hub, redactor, works):
    """One session of a member, who may work, and syncs. Returns what it sent, and what it holds."""
    pg, database, project = hub
    rng, role = random.Random(f"{number} {works}"), f"member{number}"
    with closing(Member(folder / role, redactor).join(pg, database, project, role)) as member:
        contested = sorted(member.view())[:CONTESTED]  # All work on the same few, and collide.
        for id_ in rng.choices(contested, k=3) if works and contested else ():
            action = rng.choices(["edit", "dispute", "dismiss", "revoke"], [40, 4, 20, 0.2])[0]
            with suppress(HardwonError):  # It does not fit the memory's state.
                if action == "edit":
                    member.edit(id_, f"{role} wrote in round {works}: {text(20)}")
                else:
                    member.govern(id_, action)
        if works:
            member.remember(f"{role} learned in round {works}: {text(30)}")
        synced = member.sync()
        view = sorted(member.view().items())
        return synced.sent, synced.conflicts, hash(tuple(view)), len(view)


def many_members(pg, folder, redactor):
    database, project = new_hub(pg, [f"member{number}" for number in range(MEMBERS)])
    _inherited["live"] = partial(
        live, folder=folder, hub=(pg, database, project), redactor=redactor
    )
    began, sent, conflicts = time.perf_counter(), 0, 0
    with multiprocessing.get_context("fork").Pool(AT_ONCE) as pool:
        for works in (*range(1, ROUNDS + 1), *[0] * 10):
            ends = pool.starmap(_in_a_worker, [(n, works) for n in range(MEMBERS)], chunksize=1)
            sent, conflicts = sent + sum(e[0] for e in ends), conflicts + sum(e[1] for e in ends)
            if not any(end[0] for end in ends):
                break
    views, took = {end[2:] for end in ends}, time.perf_counter() - began
    print(
        f"{MEMBERS} members, {AT_ONCE} at a time: {sent:,} changes and {conflicts} conflicts in "
        f"{took:.0f} s, no error, {len(views)} view of {ends[0][3]} memories"
    )
    return len(views) == 1 and ends[0][3] == MEMBERS * ROUNDS


def _in_a_worker(number, works):
    return _inherited["live"](number, works=works)


def main(size=100_000):
    if not postgres.programs():
        return postgres.ABSENT
    redactor = Redactor(load_rules())
    with (
        postgres.running() as pg,
        scratch_project() as first,
        closing(Team(pg, first.lab, installed=None)) as team,
    ):
        held = [
            a_new_member(team, size),
            an_idle_sync(pg, first.lab.root, redactor),
            many_members(pg, first.lab.root, redactor),
        ]
    return not all(held)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
