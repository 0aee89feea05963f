"""The scheduler runs one slice of one job at a time. The work itself is done by other actors."""

import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import cast

import trio
from msgspec import msgpack

from ...protocol.errors import HardwonError
from ...protocol.messages import Advance, Job, JobKind, ManageJobs, ToScheduler, Wait, Wake
from ...storage import cursors, jobs, outbox, switches
from ...storage.database import Database
from ...storage.statements import Statement
from ..runtime.inbox import Inbox, Reply
from ..runtime.reference import Reference
from . import plans

_decoder: msgpack.Decoder[Wake | ToScheduler] = msgpack.Decoder(Wake | ToScheduler)


Slice = Callable[[Job], Awaitable[Wait | None]]  # Returns None if there is no more to do.
Slices = Mapping[JobKind, Slice]


def done_by(actor: Reference, limit_s: float) -> Slice:
    expected = cast("type[Wait | None]", Wait | None)
    return lambda job: actor.ask(Advance(project=job.project, kind=job.kind), expected, limit_s)


@dataclass
class Scheduler:
    db: Database
    slices: Slices
    now: Callable[[], float]
    _woken: trio.Event = field(default_factory=trio.Event)
    _evidence: dict[int, float | None] = field(default_factory=dict[int, float | None])
    _outbox: dict[int, int] = field(default_factory=dict[int, int])
    _changing: trio.Lock = field(default_factory=trio.Lock)

    async def run(self, inbox: Inbox) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(inbox.serve, _decoder, self._handle)
            while True:
                self._woken = trio.Event()
                async with self._changing:
                    with trio.fail_after(inbox.hang_limit_s):
                        wait_s = await self._step()
                with trio.move_on_after(wait_s):
                    await self._woken.wait()

    async def _step(self) -> float:
        """Returns how long there is nothing to do."""
        await self._follow_the_clock()
        await self._plan_for_new_memories()
        await self._plan_for_new_evidence()
        await self._plan_for_the_outbox()
        await self._plan_daily_releases()
        with_skills = jobs.projects_with_skill_jobs(self.db.reader)
        await self._write([jobs.add(plans.at_once(p, "skill", self.now()) for p in with_skills)])
        if not (job := plans.next_job(jobs.of_all_projects(self.db.reader))):
            return math.inf
        if (wait_s := plans.starts_at(job) - self.now()) > 0:
            return wait_s
        leased = plans.leased(job, self.now())
        await self._write([jobs.save(leased)])
        try:
            wait = await self.slices[job.kind](job)
        except HardwonError as error:
            await self._write([jobs.save(plans.failed(leased, str(error)))])
        else:
            following = wait and plans.to_be_continued(job, wait, self.now())
            await self._write([jobs.save(following) if following else jobs.remove(job)])
        return 0

    async def _write(self, statements: list[Statement]) -> None:
        if any(statement.rows for statement in statements):
            await self.db.write([*jobs.follow_the_clock(self.now()), *statements])

    async def _follow_the_clock(self) -> None:
        if jobs.clock_was_set_back(self.db.reader, self.now()):
            await self.db.write(jobs.follow_the_clock(self.now()))

    async def _plan_for_new_memories(self) -> None:
        """From a cursor and not from the wakes, which may be dropped."""
        position = cursors.read(self.db.reader, "scheduler").position
        if found := jobs.projects_with_new_memories(self.db.reader, position):
            planned = [plans.new_index_job(project, self.now()) for project, _ in found]
            cursor = cursors.Cursor(max(number for _, number in found))
            await self._write([jobs.add(planned), cursors.save("scheduler", cursor)])

    async def _plan_for_new_evidence(self) -> None:
        """After a restart all evidence counts as new. A look at it costs no token."""
        newest = dict(jobs.newest_evidence(self.db.reader))
        changed = newest.items() - self._evidence.items()
        planned = (plans.new_review_job(project, self.now()) for project, _ in changed)
        await self._write([jobs.bring_forward(planned)])
        self._evidence = newest

    async def _plan_for_the_outbox(self) -> None:
        """After a restart each project counts as changed, and so hears what it has missed."""
        newest = outbox.newest_entries(self.db.reader)
        changed = [p for p, entry in newest.items() if entry > self._outbox.get(p, -1)]
        planned = (plans.new_sync_job(project, self.now()) for project in changed)
        await self._write([jobs.bring_forward(planned)])
        self._outbox = newest

    async def _plan_daily_releases(self) -> None:
        wanted = set(switches.projects_with(self.db.reader, "releases"))
        planned = [job for job in jobs.of_all_projects(self.db.reader) if job.kind == "release"]
        new = (
            plans.at_once(p, "release", self.now()) for p in wanted - {j.project for j in planned}
        )
        await self._write(
            [jobs.add(new), *(jobs.remove(j) for j in planned if j.project not in wanted)]
        )

    async def _handle(self, message: Wake | ToScheduler, reply: Reply) -> None:
        if isinstance(message, Wake):
            await reply(None)
        else:
            await reply(await self._manage(message.place.project, message.request))
        self._woken.set()

    async def _manage(self, project: int, request: ManageJobs) -> list[Job]:
        if request.action != "list":
            async with self._changing:
                await self._plan_for_new_memories()
                job = plans.at_once(project, request.kind, self.now())
                await self._write([jobs.save(job) if request.action == "run" else jobs.remove(job)])
        return [job for job in jobs.of_all_projects(self.db.reader) if job.project == project]
