"""The console's requests on a large store: `python -m benchmarks.large_store [EVENTS MEMORIES]`.

The store is written directly, as 90 days of work would leave it. Exits 1 if a request is slow.
"""

import statistics
import sys
import time
from contextlib import contextmanager

from msgspec import Raw

from hardwon.console.client import Client
from hardwon.protocol.admin import GetAdminStatus
from hardwon.protocol.batches import ListBatches
from hardwon.protocol.governance import ListWaiting
from hardwon.protocol.insight import (
    GetOverview,
    ListAppearances,
    ListConversations,
    ListMemories,
    ShowConversation,
)
from hardwon.protocol.messages import (
    GetStatus,
    ListProjects,
    ListStumbles,
    ManageJobs,
    Search,
    Show,
)
from hardwon.protocol.news import Backlog

from .seeding import WORDS, seeded_project
from .timing import cpu_ms

MOST_MS, ROUNDS = 50, 7


@contextmanager
def large_store(events=1_000_000, memories=100_000):
    """Yields a project. Its `popular` is the id of the memory that was shown most, and its
    `longest` the conversation with the most events. It takes 1.1 GB, and is deleted at the end.
    """
    with seeded_project(lambda seeder, _: seeder.fill(events, memories)) as shop:
        yield shop


def requests(shop):
    common, usual, rare = " ".join(WORDS[:3]), " ".join(WORDS[200:203]), WORDS[5_000]
    return {
        "status": GetStatus(),
        "status, with 90 days of effects": GetStatus(days=90),
        "overview, 90 days": GetOverview(days=90),
        "memories": ListMemories(limit=50),
        "memories, lessons and fixes": ListMemories(limit=50, tiers=("knowledge", "recovery")),
        "memories, of a tier that has none": ListMemories(limit=50, tiers=("skill",)),
        "memories, revoked": ListMemories(limit=50, state="revoked"),
        "memories, expired": ListMemories(limit=50, state="expired"),
        "memories, of a rare kind": ListMemories(limit=50, kind="order"),
        "search, a rare word": Search(query=rare, limit=50),
        "search, usual words": Search(query=usual, limit=50),
        "search, the commonest word": Search(query=WORDS[0], limit=50),
        "search, the commonest words": Search(query=common, limit=50),
        "search, rare and common": Search(query=f"{rare} {common}", limit=50),
        "search, common, in fixes": Search(query=common, limit=50, tiers=("recovery",)),
        "search, common, in lessons": Search(query=common, limit=50, tiers=("knowledge",)),
        "search, common, in work": Search(query=common, limit=50, tiers=("work",)),
        "search, common, revoked": Search(query=common, limit=50, state="revoked"),
        "search, common, of a rare kind": Search(query=common, limit=50, kind="order"),
        "search, common, by tool": Search(query=common, limit=50, tool="cargo"),
        "search, usual, by file": Search(query=usual, limit=50, file="app.py"),
        "show, the most shown": Show(id=shop.popular),
        "appearances": ListAppearances(id=shop.popular, limit=50),
        "conversations": ListConversations(limit=50),
        "timeline, the longest": ShowConversation(id=shop.longest, limit=100),
        "waiting": ListWaiting(),
        "stumbles, the top faults": ListStumbles(top_faults=5),
        "admin status": GetAdminStatus(),
        "batches": ListBatches(),
        "jobs": ManageJobs(action="list"),
        "projects": ListProjects(),
    }


def measure(shop):
    client = Client(shop.lab.data, str(shop.path), by="person")
    replay = Backlog(cwd=client.cwd, by="person", project=None, since=time.time() - 3_600, after="")
    slowest, pid = 0, shop.status().pid
    for name, request in (requests(shop) | {"feed, the last hour": replay}).items():
        ask, times = client.ask if request is replay else client.about_project, []
        before = cpu_ms(pid)
        for _ in range(ROUNDS):
            began = time.perf_counter()
            ask(request, Raw)
            times.append((time.perf_counter() - began) * 1000)
        median, cpu = statistics.median(times), (cpu_ms(pid) - before) / ROUNDS
        print(f"{name:<36}{median:7.1f} ms, at first {times[0]:7.1f}; {cpu:7.1f} ms of CPU")
        slowest = max(slowest, median)
    return slowest


if __name__ == "__main__":
    with large_store(*map(int, sys.argv[1:])) as shop:
        sys.exit(0 if measure(shop) <= MOST_MS else f"A request took more than {MOST_MS} ms.")
