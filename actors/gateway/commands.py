"""Find the project of a command, and pass it to the actor that answers it."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Raw

from ...protocol.errors import HardwonError
from ...protocol.events import Ended, Place
from ...protocol.messages import (
    ActorName,
    AddNotes,
    Approve,
    Command,
    GetStatus,
    ManageJobs,
    Status,
    ToCurator,
    ToRetrieval,
    ToScheduler,
)
from ...storage import journal, showings
from ...storage.status import count_status
from ..runtime.reference import Reference
from .recorder import Recorder


@dataclass
class Router:
    recorder: Recorder
    peers: dict[ActorName, Reference]
    troubles: Callable[[], dict[ActorName, str]]
    limit_s: float

    async def answer(self, command: Command) -> Status | Raw:
        place, conversation = await self._whereabouts(command)
        match request := command.request:
            case GetStatus():
                return await self._status(place, conversation)
            case AddNotes() | Approve():
                order = ToCurator(place=place, by_agent=command.by_agent, request=request)
                return await self.forward("curator", order)
            case ManageJobs():
                return await self.forward("scheduler", ToScheduler(place=place, request=request))
            case _:
                question = ToRetrieval(place=place, conversation=conversation, request=request)
                return await self.forward("retrieval", question)

    async def forward(self, actor: ActorName, message: object) -> Raw:
        return await self.peers[actor].ask(message, Raw, self.limit_s)

    async def _whereabouts(self, command: Command) -> tuple[Place, str]:
        """The project, and the conversation if its hooks arrive."""
        db, places = self.recorder.db.reader, self.recorder.places
        named = showings.conversation_given(db, command.conversation) or command.conversation
        last = journal.last_of(db, named) if named else None
        # A host's server keeps its first conversation's id when the user clears the context.
        if last and not isinstance(last.activity, Ended):
            return last.place, last.conversation
        if command.known_project_only and not places.is_known(command.cwd):
            raise HardwonError("The project is unknown: no hook has come from this folder.")
        return await places.of_command(command.cwd), ""

    async def _status(self, place: Place, conversation: str) -> Status:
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
            pending=counts.pending + spooled,
            cards=counts.cards,
            set_aside=counts.set_aside + spool.count_set_aside(),
            lost=spool.losses(),
            troubles=self.troubles(),
        )
