"""Carry out the jobs on skills, one at a time in each project. Their state is in the database."""

from dataclasses import dataclass, field
from typing import NamedTuple, assert_never

import trio

from ....protocol.errors import HardwonError, Unavailable
from ....protocol.messages import Wait
from ....protocol.news import News
from ....protocol.skill_jobs import Gating, Repairing, SkillJob, Writing
from ....protocol.text import one_line, plain
from ....storage import skill_jobs
from ...skills import trees
from . import gating, repairing, writing
from .context import Context, Postponed, Stopped

_POLL_S, _LOOK_AGAIN_S, _WITHOUT_CURATOR_S = 0.5, 30, 2


class Activity(NamedTuple):
    waiting: str = ""
    is_busy: bool = False


@dataclass
class _Running:
    job: str = ""
    doing: str = "it is about to begin"
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    left: trio.Event = field(default_factory=trio.Event)  # That job.


@dataclass
class JobRunner:
    context: Context
    _running: dict[int, _Running] = field(default_factory=dict[int, _Running])
    _waits: dict[int, Wait] = field(default_factory=dict[int, Wait])

    def of_project(self, project: int) -> list[SkillJob]:
        """The gate of a repair is run by that."""
        found = skill_jobs.open_ones(self.context.db.reader, project)
        return [job for job in found if not (isinstance(job, Gating) and job.repair)]

    async def advance(self, project: int, nursery: trio.Nursery) -> Wait | None:
        """The scheduler asks, so that a job goes on after a restart or a wait."""
        if (wait := self._waits.get(project)) and self.context.now() < wait.until:
            return wait
        self.begin(project, nursery)
        running = self._running.get(project)
        return running and Wait(running.doing, self.context.now() + _POLL_S)

    def begin(self, project: int, nursery: trio.Nursery) -> None:
        self._waits.pop(project, None)
        if project not in self._running and self.of_project(project):
            self._running[project] = _Running()
            nursery.start_soon(self._work, project)

    def activity(self, job: SkillJob) -> Activity:
        if wait := self._waits.get(job.project):
            return Activity(wait.reason)
        running = self._running.get(job.project, _Running())
        return Activity(
            running.doing if running.job in ("", job.id) else "waiting for its turn", True
        )

    async def cancel(self, job: SkillJob) -> None:
        if (running := self._running.get(job.project)) and running.job == job.id:
            running.scope.cancel()
            await running.left.wait()
        else:
            await self._stop(job, "cancelled")

    async def _work(self, project: int) -> None:
        try:
            await self._sweep()
            while jobs := self.of_project(project):
                self._running[project] = running = _Running(jobs[0].id)
                try:
                    await self._do(jobs[0], running)
                finally:
                    running.left.set()
        except Postponed as postponed:
            reason, until = postponed.wait.reason, postponed.wait.until
            self._waits[project] = Wait(reason, min(until, self.context.now() + _LOOK_AGAIN_S))
        finally:
            del self._running[project]

    async def _sweep(self) -> None:
        """Remove the copies of jobs that were erased, or that ended just before a kill."""
        for folder in self.context.scratch.glob("*"):
            if not skill_jobs.is_open(self.context.db.reader, folder.name):
                await trio.to_thread.run_sync(trees.remove, folder)

    async def _do(self, job: SkillJob, running: _Running) -> None:
        try:
            with running.scope:
                await self._go_on(job, running)
            await self._stop(job, "cancelled")
        except Unavailable as error:
            raise Postponed(Wait(str(error), self.context.now() + _WITHOUT_CURATOR_S)) from None
        except (Stopped, HardwonError) as error:
            await self._stop(job, one_line(plain(str(error)), 400))
        except Postponed:
            raise
        except Exception:
            await self._stop(job, "Hardwon failed at it; see hardwon.log")  # Or it would for ever.
            raise

    async def _go_on(self, job: SkillJob, running: _Running) -> None:
        def say(doing: str) -> None:
            running.doing = doing
            text, at = f"{job.id} {doing}", self.context.now()
            news = News(at=at, kind="review", actor="admin", project=job.project, text=text)
            self.context.caller.feed.post(news)

        match job:
            case Writing():
                await writing.go_on(self.context, job, say)
            case Gating():
                await gating.go_on(self.context, job, say)
            case Repairing():
                await repairing.Repairer(self.context, job, say).go_on()
            case _:
                assert_never(job)

    async def _stop(self, begun: SkillJob, why: str) -> None:
        """Unless it has ended by itself. Either way its scratch copies go."""
        db = self.context.db
        match job := skill_jobs.find(db.reader, type(begun), begun.id):
            case Writing(is_open=True):
                await self.context.save(writing.ended(job, f"No model's text was taken: {why}"))
            case Gating(is_open=True):
                verdict = "cancelled" if why == "cancelled" else "not run"
                await db.write(gating.stopping(db.reader, job, why, verdict))
            case Repairing(is_open=True):
                await db.write(repairing.stopping(db.reader, job, why))
            case _:
                pass
        await trio.to_thread.run_sync(trees.remove, self.context.scratch / begun.id)
