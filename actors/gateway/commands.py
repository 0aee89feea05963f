"""Find the project of a command, and pass it to the actor that answers it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec import Raw
from msgspec.structs import replace

from ...protocol.admin import Administering
from ...protocol.batches import Absorbing, CancelBatch
from ...protocol.errors import UNKNOWN_CONVERSATION, HardwonError, for_people_only
from ...protocol.events import Ended, Place
from ...protocol.messages import (
    ActorName,
    Command,
    Consult,
    Curation,
    DeclareUse,
    Dossier,
    GetStatus,
    Guarding,
    ManageJobs,
    Pause,
    Replay,
    Show,
    Status,
    ToAdmin,
    ToCurator,
    ToGuard,
    ToHistorian,
    ToReleases,
    ToRetrieval,
    ToScheduler,
    Wake,
)
from ...protocol.releases import Releasing
from ...protocol.skill_requests import DraftSkill, Skilling
from ...storage import guard, journal, showings, skills
from ...storage.status import count_status
from ..runtime.reference import Reference
from . import readings
from .recorder import Recorder


@dataclass
class Router:
    recorder: Recorder
    peers: dict[ActorName, Reference]
    troubles: Callable[[], dict[ActorName, str]]
    limit_s: float
    now: Callable[[], float]

    async def answer(self, command: Command) -> object:
        place, conversation = await self._whereabouts(command)
        db, pauses, request = self.recorder.db, self.recorder.pauses, command.request
        caller: dict[str, Any] = {"place": place, "by": command.by, "conversation": conversation}
        off = pauses.cover(place, command.cwd)
        if off and command.by != "person" and not isinstance(request, GetStatus):
            raise HardwonError("The user has switched Hardwon off in this project.")
        if isinstance(request, Pause):
            for_people_only(command.by, "switch Hardwon off or on")
            await pauses.switch(place.project, request.paused, self.now())
            if pauses.cover(place, command.cwd) and not request.paused:
                raise HardwonError("Hardwon is off in a folder above. Run `hardwon on` there.")
            return None
        if isinstance(request, Replay):
            return await self._replay(place, request, off)
        if isinstance(request, GetStatus):
            status = await self._status(place, conversation, off)
            return await self._with_effects(status, request.days) if request.days else status
        if isinstance(request, DeclareUse):
            return await readings.note_use(db, place, conversation, request, self.now())
        if isinstance(request, Consult):
            show = ToRetrieval(request=Show(id=request.id), **caller)
            dossier = await self.peers["retrieval"].ask(show, Dossier, self.limit_s)
            memory = dossier.memory
            if memory.body.kind == "skill":
                memory = skills.as_begun(db.reader, conversation, memory)
            await readings.note_reading(db, place, conversation, memory, request.hinted, self.now())
            return replace(dossier, memory=memory)
        if isinstance(request, DraftSkill) and conversation:
            return await self._draft(ToAdmin(request=request, **caller))
        if isinstance(request, Curation):
            return await self.forward("curator", ToCurator(request=request, **caller))
        if isinstance(request, Releasing):
            return await self.forward("curator", ToReleases(request=request, **caller))
        if isinstance(request, Guarding):
            return await self.forward("guard", ToGuard(request=request, **caller))
        if isinstance(request, Absorbing):
            return await self.forward("historian", ToHistorian(request=request, **caller))
        if request == ManageJobs(action="cancel", kind="history"):
            await self.forward("historian", ToHistorian(request=CancelBatch(), **caller))
        if isinstance(request, Administering | Skilling):
            return await self.forward("admin", ToAdmin(request=request, **caller))
        if isinstance(request, ManageJobs):
            return await self.forward("scheduler", ToScheduler(request=request, **caller))
        return await self.forward("retrieval", ToRetrieval(request=request, **caller))

    async def forward(self, actor: ActorName, message: object) -> Raw:
        return await self.peers[actor].ask(message, Raw, self.limit_s)

    async def _draft(self, ask: ToAdmin) -> object:
        """The agent gets it in the reply, so its episode begins here."""
        from ...protocol.skills import Drafted  # Here, because few supervisors need it.

        drafted = await self.peers["admin"].ask(ask, Drafted, self.limit_s)
        if drafted.result != "unclear" and drafted.memory.body.owner:
            reader = (ask.place, ask.conversation, drafted.memory)
            await readings.note_reading(self.recorder.db, *reader, as_hint=False, now=self.now())
        return drafted

    async def _replay(self, place: Place, replay: Replay, off: bool) -> object:
        from . import past  # Here, because few supervisors need it.

        if off:
            raise HardwonError("Hardwon is off in this project. Run `hardwon on` first.")
        replayed = await past.take(self.recorder, place.project, replay, self.now())
        self.peers["capture"].tell(Wake())
        return replayed

    async def _whereabouts(self, command: Command) -> tuple[Place, str]:
        """The project, and the conversation if its hooks arrive."""
        db, places = self.recorder.db.reader, self.recorder.places
        handled = showings.conversation_given(
            db, command.conversation, guard.account_changed_at(db)
        )
        named = handled or command.conversation
        last = journal.last_of(db, named) if named else None
        # A host's server keeps its first conversation's id when the user clears the context.
        if last and not isinstance(last.activity, Ended):
            return last.place, last.conversation
        if command.folder_counts == "never":
            raise HardwonError(UNKNOWN_CONVERSATION)
        if command.folder_counts == "if known" and not places.is_known(command.cwd):
            raise HardwonError("The project is unknown: no hook has come from this folder.")
        return await places.of_command(command.cwd), ""

    async def _with_effects(self, status: Status, days: int) -> Status:
        from ...storage.effects import in_last_days  # Here, because no hook needs it.

        now = self.now()
        effects = await self.recorder.db.scan(
            lambda db: in_last_days(db, status.project, days, now)
        )
        return replace(status, effects=effects)

    async def _status(self, place: Place, conversation: str, off: bool) -> Status:
        spool = self.recorder.spool
        spooled = len(spool.waiting())  # First: an event leaves only once it is in the journal.
        counts = await self.recorder.db.scan(lambda db: count_status(db, place.project))
        return Status(
            pid=os.getpid(),
            project=place.project,
            root=place.checkout,
            conversation=conversation,
            events=counts.events,
            memories=counts.memories,
            work_records=counts.work_records,
            archived=counts.archived,
            pending=counts.pending + spooled,
            cards=counts.cards,
            set_aside=counts.set_aside + spool.count_set_aside(),
            lost=spool.losses(),
            unreadable=spool.unreadable(),
            is_off=off,
            troubles=self.troubles(),
        )
