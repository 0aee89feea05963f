"""Budgets and back-off on the mock clock: the real admin and database, and a scripted provider."""

import time
from contextlib import asynccontextmanager

import pytest
import trio

from hardwon.actors.admin.actor import Admin
from hardwon.actors.admin.caller import Caller
from hardwon.actors.admin.consents import Resources
from hardwon.actors.admin.filing import ReplyFiler
from hardwon.actors.runtime.feed import Feed
from hardwon.protocol.provider import Answer, Usage
from hardwon.protocol.settings import Settings
from hardwon.storage import jobs, ledger, packets
from hardwon.storage.database import open_database

from .admin_lab import work

DAY = 86_400
NOON = (time.time() // DAY + 1.5) * DAY
MIDNIGHT = NOON + DAY / 2
PROSE = Answer(
    ending="answered", text="Nothing.", usage=Usage(input=5_000, cached=4_000, output=1_000)
)


class Scripted:
    overhead, variables = 0, ()

    def __init__(self):
        self.answer, self.asked_at, self.may_answer = PROSE, [], trio.Event()
        self.may_answer.set()

    def why_unavailable(self, access, model):
        return ""

    async def ask(self, inquiry, access, on_start):
        await on_start()
        self.asked_at.append(now())
        await self.may_answer.wait()
        return self.answer


def now():
    return NOON + trio.current_time()


def with_work(lab, name, *options, stages=1):
    """Its work is done, and waits for a host that is not on PATH. A stage fills a packet."""
    shop = lab.project(name)
    limits = ("--batch-input", "8000", "--batch-output", "1000", *options)
    shop.cli("admin", "enable", "claude-code", "--yes", *limits, PATH=str(lab.home))
    for stage in range(stages):
        work(shop, f"Stage {stage} " + "is about prices. " * 800)
    return shop.status().project


@asynccontextmanager
async def admin_of(lab, redactor, **settings):
    """Yields the provider, the database, and a function that goes on until a project must wait."""
    lab.stop()
    provider, feed = Scripted(), Feed(lambda news: None, now)
    resources = Resources({"claude-code": provider}, Settings(**settings), lab.data / "runs")
    async with open_database(lab.data / "hardwon.db") as db:
        # The supervisor may have frozen a packet already, with less room, for the real provider.
        for project, _ in jobs.newest_evidence(db.reader):
            await db.write(packets.thaw(project, "claude-code"))
        admin = Admin(
            db,
            resources,
            Caller(db, resources, redactor, feed),
            ReplyFiler(db, None, feed),
            None,
            now,
        )

        async def go_on(project):
            while True:
                async with trio.open_nursery() as nursery:
                    wait = await admin.advance(project, nursery)
                if not wait.reason.startswith(("asking", "checking")):
                    return wait

        go_on.admin = admin
        yield provider, db, go_on


async def test_a_spent_budget_waits_for_midnight(lab, redactor, mock_clock):
    project = with_work(lab, "shop", "--daily", "16000", stages=3)
    async with admin_of(lab, redactor) as (provider, db, go_on):
        wait = await go_on(project)
        assert (wait.reason, wait.until) == ("budget spent until 00:00 UTC", MIDNIGHT)
        assert ledger.spent(db.reader, project, 0) == 12_000
        mock_clock.jump(wait.until - now() - 1)
        assert await go_on(project) == wait
        mock_clock.jump(1)
        assert (await go_on(project)).reason == "no new evidence"
        assert provider.asked_at == [NOON, NOON, MIDNIGHT]


async def test_projects_share_the_cap_and_missing_usage_is_not_zero(lab, redactor, mock_clock):
    first, second = with_work(lab, "shop"), with_work(lab, "blog")
    async with admin_of(lab, redactor, admin_daily_tokens=10_000) as (provider, db, go_on):
        provider.answer = Answer(ending="answered", text="Nothing.")
        await go_on(first)
        assert 6_000 < ledger.spent(db.reader, None, 0) <= 9_000
        wait = await go_on(second)
        assert (wait.reason, wait.until) == (
            "budget of all projects spent until 00:00 UTC",
            MIDNIGHT,
        )
        assert len(provider.asked_at) == 1


async def test_one_call_runs_at_a_time_and_one_that_overruns_is_ended(lab, redactor, mock_clock):
    first, second = with_work(lab, "shop"), with_work(lab, "blog")
    async with admin_of(lab, redactor) as (provider, db, go_on):
        provider.may_answer = trio.Event()
        async with trio.open_nursery() as nursery:
            await go_on.admin.advance(first, nursery)
            wait = await go_on.admin.advance(second, nursery)
            assert wait.reason == "another project is being reviewed"
            while not provider.asked_at:
                await trio.lowlevel.checkpoint()
            mock_clock.jump(330)
        (call,) = ledger.latest(db.reader, first, "claude-code", 9)
        assert (call.ending, call.charged) == ("unknown", call.reserved)
        assert ledger.spent(db.reader, second, 0) == 0


async def test_refusals_back_off_up_to_an_hour_and_cost_nothing(lab, redactor, mock_clock):
    project = with_work(lab, "shop")
    async with admin_of(lab, redactor) as (provider, db, go_on):
        provider.answer, waits = Answer(ending="refused", text="Not logged in"), []
        for _ in range(8):
            wait = await go_on(project)
            waits.append(wait.until - now())
            mock_clock.jump(waits[-1])
        assert waits == pytest.approx([60, 120, 240, 480, 960, 1920, 3600, 3600])
        assert wait.reason == "claude-code: Not logged in"
        assert ledger.spent(db.reader, project, 0) == 0
        provider.answer = PROSE
        assert (await go_on(project)).reason == "no new evidence"
        assert len(provider.asked_at) == 9
