"""Answer the requests about skills. What takes a model or a run becomes a job."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar, assert_never

import trio
from msgspec.structs import replace

from ....protocol import skill_requests as asks
from ....protocol.errors import HardwonError, Unavailable, for_people_only
from ....protocol.memory import Memory
from ....protocol.messages import Routed, Wake
from ....protocol.skill_filings import FileSkill
from ....protocol.skills import Drafted, Episode, Mined, Skill
from ....storage import skills, test_cases
from ...runtime.reference import Reference
from ...skills import mining
from . import case_edits, drafting, releases, trials, writing
from .context import Context, model_of
from .jobs import JobRunner
from .views import Viewer

T = TypeVar("T")

MOST_PROPOSALS = 5  # New ones, from one mining.
_PATIENCE = 0.7
_TOO_SLOW = (
    "That took too long, as it can with very large starting folders. Give those test cases a "
    "`commit`, or raise `hang_limit_s` with `hardwon config set`."
)

_Reading = asks.ListSkills | asks.ShowSkill | asks.ShowEpisode
_OnOne = (
    asks.EditTestCases
    | asks.CheckSkill
    | asks.RepairSkill
    | asks.CancelSkill
    | asks.PromoteSkill
    | asks.RollBackSkill
)


@dataclass
class SkillRequests:
    context: Context
    jobs: JobRunner
    scheduler: Reference
    _ordering: trio.Lock = field(default_factory=trio.Lock)  # From a read to its write.

    async def handle(self, asker: Routed, request: asks.Skilling, nursery: trio.Nursery) -> object:
        if isinstance(request, _Reading):
            return await self._read(asker, request)
        async with self._ordering:
            if isinstance(request, asks.DraftSkill):
                answer = await self._draft(asker, request)
            elif isinstance(request, asks.MineSkills):
                answer = await self._mine(asker, request)
            else:
                for_people_only(asker.by, "test, check, repair, promote or roll back a skill")
                answer = await self._change(asker, request)
        self.jobs.begin(asker.place.project, nursery)
        self.scheduler.tell(Wake())
        return answer or await self._read(asker, asks.ShowSkill(name=getattr(request, "name", "")))

    async def _scan(self, asker: Routed, read: Callable[[Viewer], T]) -> T:
        # To be taken for hung would also cut off a run.
        with trio.move_on_after(self.context.resources.settings.hang_limit_s * _PATIENCE):
            return await self.context.db.scan(lambda db: read(Viewer(db, self.context, asker)))
        raise HardwonError(_TOO_SLOW)

    async def _read(self, asker: Routed, request: _Reading) -> object:
        # First, so that what is no longer being done has its result in what is read.
        jobs = self.jobs.of_project(asker.place.project)
        activities = {job.candidate: self.jobs.activity(job) for job in reversed(jobs)}

        def with_activity(skill: Skill) -> Skill:
            found = (activities.get(each.memory.id) for each in skill.candidates)
            activity = next(filter(None, found), None)
            return replace(skill, **activity._asdict()) if activity else skill

        match request:
            case asks.ListSkills():
                return list(map(with_activity, await self._scan(asker, Viewer.listed)))
            case asks.ShowSkill(name=name, with_locked=with_locked):
                if with_locked:
                    for_people_only(asker.by, "see a locked test case")
                return with_activity(await self._scan(asker, lambda v: v.skill(name, with_locked)))
            case asks.ShowEpisode(id=id_):
                return await self._scan(asker, lambda viewer: viewer.episode(id_))
            case _:
                assert_never(request)

    async def _draft(self, asker: Routed, request: asks.DraftSkill) -> Drafted:
        found = await self._scan(asker, partial(drafting.work_out, request=request))
        if isinstance(found, Drafted):
            return found
        memory = await self.context.file(found.filing)
        if not (request.without_model or request.written):
            await self._have_written(asker, memory, found.episodes)
        result = "revised" if found.filing.id else "new"
        return Drafted(result=result, memory=memory, changes=found.changes)

    async def _have_written(self, asker: Routed, memory: Memory, seen: Sequence[Episode]) -> None:
        """Only a person spends."""
        if asker.by == "person" and model_of(self.context.db.reader, asker.place.project):
            await self.context.save(writing.job_for(asker.place.project, memory, seen))

    async def _mine(self, asker: Routed, request: asks.MineSkills) -> Mined:
        project = asker.place.project
        found, occasions = await self._scan(
            asker, lambda v: mining.mine(v.db, asker.place, v.locks)
        )
        proposals, new_cases = list[Drafted](), 0
        for proposal in found:
            if sum(each.result == "new" for each in proposals) == MOST_PROPOSALS:
                break
            name = proposal.body.title
            named = [
                m for m in skills.named(self.context.db.reader, project, name) if not m.body.owner
            ]
            standing = [each for each in named if each.state in ("active", "disputed", "deferred")]
            if named and not standing:
                continue  # A person has said no to it.
            # The test cases go first, so that the locked one is there before any text is.
            cases = await self.context.db.scan(
                partial(case_edits.admitted, project, proposal.test_cases)
            )
            await self.context.db.write([test_cases.save(project, cases)])
            new_cases += len(cases)
            if standing:
                proposals.append(Drafted(result="reused", memory=standing[0]))
                continue
            filing = FileSkill(
                project=project, body=proposal.body, origin="agent", sources=proposal.sources
            )
            try:
                memory = await self.context.file(filing)
            except Unavailable:
                raise
            except HardwonError:  # Its text was withdrawn under another name.
                await self.context.db.write([test_cases.remove(project, cases)])
                continue
            if not request.without_model:
                await self._have_written(asker, memory, proposal.episodes)
            proposals.append(Drafted(result="new", memory=memory))
        return Mined(proposals=proposals, test_cases=new_cases, occasions=occasions)

    async def _change(self, asker: Routed, order: _OnOne) -> None:
        context = self.context
        match order:
            case asks.EditTestCases():
                await context.db.write(
                    await self._scan(asker, partial(case_edits.edited, edit=order))
                )
            case asks.CheckSkill():
                await context.db.write(await self._scan(asker, partial(trials.check, order=order)))
            case asks.RepairSkill():
                episode = await self._scan(asker, partial(trials.failed_episode, order=order))
                if episode and (
                    copy := await self._scan(asker, lambda v: trials.copy(v, order, episode))
                ):
                    await context.file(copy)
                await context.db.write(
                    await self._scan(asker, lambda v: trials.repair(v, order, episode))
                )
            case asks.CancelSkill():
                _, candidates = await self._scan(asker, lambda viewer: viewer.resolve(order.name))
                for job in reversed(self.jobs.of_project(asker.place.project)):
                    if any(each.id == job.candidate for each in candidates):
                        await self.jobs.cancel(job)
            case asks.PromoteSkill():
                if release := await self._scan(asker, partial(releases.promotion, order=order)):
                    await context.file(release)
            case asks.RollBackSkill():
                if release := await self._scan(asker, partial(releases.rollback, order=order)):
                    await context.file(release)
            case _:
                assert_never(order)
