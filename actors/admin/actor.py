"""The admin makes one call at a time, when the scheduler asks. All its state is in the database."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import trio
from msgspec import msgpack

from ...protocol.admin import Administering, AdminStatus, GetAdminStatus
from ...protocol.errors import Unavailable, for_people_only
from ...protocol.messages import Advance, Routed, ToAdmin, Wait
from ...protocol.skill_requests import Skilling
from ...storage import ledger, packets, policies
from ...storage.database import Database
from ..runtime.inbox import Inbox, Reply
from . import budget, commands, stages
from .caller import Caller
from .consents import Resources, consents_of
from .filing import ReplyFiler
from .instructions import inquiry_of
from .planning import Plan, Planner

if TYPE_CHECKING:
    from .skill_work.requests import SkillRequests

T = TypeVar("T")

_decoder: msgpack.Decoder[Advance | ToAdmin] = msgpack.Decoder(Advance | ToAdmin)

_POLL_S = 0.5
_WITHOUT_CURATOR_S = 5
_LISTED = 10


@dataclass
class Admin:
    db: Database
    resources: Resources
    caller: Caller
    filer: ReplyFiler
    skill_requests: Callable[[], "SkillRequests"]  # It is made when first asked, as it costs 3 MB.
    now: Callable[[], float]
    _doing: tuple[int, str] | None = None  # For which project, and what.
    _urged: set[int] = field(default_factory=set[int])

    @property
    def _deciding(self) -> trio.Lock:
        """From a read to its write. Work on skills draws on the same budget."""
        return self.caller.reserving

    async def run(self, inbox: Inbox) -> None:
        await self.caller.recover()
        async with trio.open_nursery() as nursery:

            async def handle(message: Advance | ToAdmin, reply: Reply) -> None:
                if isinstance(message, Advance):
                    doer = self.skill_requests().jobs if message.kind == "skill" else self
                    await reply(await doer.advance(message.project, nursery))
                elif isinstance(request := message.request, Skilling):
                    await reply(await self.skill_requests().handle(message, request, nursery))
                else:
                    await reply(await self.administer(message, request))

            await inbox.serve(_decoder, handle)

    async def advance(self, project: int, nursery: trio.Nursery) -> Wait | None:
        """Begin the next step in `nursery`, if there is one and no other is under way."""

        def begin(what: str, step: Callable[[], Awaitable[object]]) -> None:
            self._doing = project, what
            nursery.start_soon(self._take, step)

        async with self._deciding:
            answered = packets.in_state(self.db.reader, project, "answered")
            if answered and not self._doing:
                id_, _ = answered[0]
                begin("checking a reply", partial(self.filer.file, project, id_))
            if not self._doing and packets.in_state(self.db.reader, project, "calling"):
                # This actor is going down. The next queues that packet again, and must be asked.
                return Wait("a call was cut off", self.now() + _POLL_S)
            if not self._doing:
                plan = await self._scan(partial(self._plan, project))
                await self.db.write(plan.statements)
                self._urged.discard(project)
                if not plan.ready:
                    return plan.wait
                consent, packet = plan.ready
                inquiry = inquiry_of(packet, consent, self.resources.settings.admin_limit_s)
                call = await self.caller.reserve(consent, packet.id, inquiry)
                begin(f"asking {call.provider}", partial(self.caller.make, call, consent, inquiry))
            return Wait(self._occupation(project), self.now() + _POLL_S)

    async def _take(self, step: Callable[[], Awaitable[object]]) -> None:
        try:
            await step()
        except Unavailable:
            await trio.sleep(_WITHOUT_CURATOR_S)
        self._doing = None

    def _occupation(self, project: int) -> str:
        if not self._doing:
            return ""
        return self._doing[1] if self._doing[0] == project else "another project is being reviewed"

    async def _scan(self, read: Callable[[Planner], T]) -> T:
        now = self.now()
        return await self.db.scan(lambda db: read(Planner(db, self.resources, now)))

    def _plan(self, project: int, planner: Planner) -> Plan:
        return planner.plan(project, project in self._urged)

    async def administer(self, command: Routed, order: Administering) -> object:
        project = command.place.project
        if isinstance(order, GetAdminStatus):
            async with self._deciding:
                return await self._scan(partial(self._status, project, self._occupation(project)))
        for_people_only(command.by, "direct the admin")
        async with self._deciding:
            outcome = await self._scan(lambda planner: commands.work_out(planner, project, order))
            await self.db.write(outcome.statements)
            if not getattr(order, "dry_run", False):
                self._urged.add(project)
        return outcome.previews

    def _status(self, project: int, occupation: str, planner: Planner) -> AdminStatus:
        db, today, plan = planner.db, budget.start_of_day(planner.now), Plan()
        is_busy = bool(occupation) or any(
            packets.in_state(db, project, s) for s in ("calling", "answered")
        )
        if not is_busy:
            plan = self._plan(project, planner)
            is_busy = bool(plan.ready or (plan.wait and not plan.wait.until))
        waiting = "a review is due" if is_busy else plan.wait.reason if plan.wait else "it is off"
        consents = consents_of(db, project).values()
        return AdminStatus(
            policy=policies.of(db, project),
            batches=[each.batch for each in consents if each.batch and each not in plan.ended],
            spent=ledger.spent(db, project, today),
            spent_everywhere=ledger.spent(db, None, today),
            cap=self.resources.settings.admin_daily_tokens,
            waiting=occupation or waiting,
            is_busy=is_busy,
            open_cases=sum(len(stages.open_cases(db, each)) for each in consents),
            parked=packets.parked(db, project),
            reviews=packets.reviews(db, project, _LISTED),
        )
