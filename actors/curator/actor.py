"""The curator is the only writer of memories: from capture's findings, and on command."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field

import trio
from msgspec import msgpack

from ...protocol.events import Place
from ...protocol.findings import Finding, Learned
from ...protocol.governance import Receipt
from ...protocol.messages import Advance, MergeIndex, ToCurator, ToReleases, Wake
from ...protocol.news import News
from ...protocol.releases import RollBack
from ...protocol.sections import Archive
from ...storage import findings, journal, memories, search, skill_files
from ...storage.database import Database
from ...storage.statements import Statement, gathered
from ..privacy.redactor import Redactor
from ..runtime.consumer import Consumer
from ..runtime.feed import Feed
from ..runtime.inbox import Inbox, Reply
from ..runtime.reference import Reference
from .context import Plan, RequestContext
from .findings import effects_of
from .planning import Order, caller_of, plan_for

Message = Wake | MergeIndex | Archive | ToReleases | Advance | Order

_decoder: msgpack.Decoder[Message] = msgpack.Decoder(Message)


@dataclass
class Curator:
    db: Database
    redactor: Redactor
    scheduler: Reference
    feed: Feed
    _unannounced: list[Learned] = field(default_factory=list[Learned])
    _deciding: trio.Lock = field(default_factory=trio.Lock)  # From a read to its write.
    _releasing: trio.Lock = field(default_factory=trio.Lock)  # The same, for releases.

    async def run(self, inbox: Inbox) -> None:
        consumer = Consumer(
            inbox, self.db, self.feed, findings.after, self._effects, self._announce, self._deciding
        )

        async def handle(message: Message, reply: Reply) -> None:
            if isinstance(message, Wake):
                await consumer.on_wake(message, reply)
                if skill_files.any_due(self.db.reader):  # By an expiry or a retry: no command.
                    async with self._deciding:
                        await self._keep_skill_files()
            elif isinstance(message, MergeIndex):
                await reply(await self._merge_index())
            elif isinstance(message, ToReleases | Advance):
                await reply(await self._about_releases(message))
                self.scheduler.tell(Wake())
            elif isinstance(message, Archive):
                await reply(await self._archive(message))
                self.scheduler.tell(Wake())
            else:
                await reply(await self._on_command(message))
                self.scheduler.tell(Wake())

        await self._keep_skill_files()  # A crash may have come between a commit and this.
        await consumer.serve(_decoder, handle)

    def _effects(self, db: sqlite3.Connection, seqs: Sequence[int]) -> list[Statement]:
        first, *rest = (self._effects_of(db, findings.read(db, seq)) for seq in seqs)
        # Only the first can be a miss. The others all take the same steps in the same order.
        return first + gathered(each for effects in rest for each in effects)

    def _effects_of(self, db: sqlite3.Connection, finding: Finding) -> list[Statement]:
        if isinstance(finding, Learned) and finding.draft.tier != "work":
            cited = journal.read(db, finding.draft.source.events[-1:])
            self._unannounced += [] if any(event.batch for event in cited) else [finding]
        place = Place(project=finding.project, checkout="")
        return effects_of(
            RequestContext(db, self.redactor, place, "hardwon", "", self.feed.now()), finding
        )

    def _announce(self) -> None:
        self.scheduler.tell(Wake())
        for found in self._unannounced:
            draft = found.draft
            known = memories.known_as(self.db.reader, found.project, draft.fingerprint)
            if known and known.state == "active":
                self._post(found.project, known.id, f"{draft.tier}: {draft.body.title}")
        self._unannounced.clear()

    def _post(self, project: int, id_: str, text: str) -> None:
        at = self.feed.now()
        self.feed.post(
            News(at=at, kind="memory", project=project, memory=id_, text=f"{id_} {text}")
        )

    async def _merge_index(self) -> bool:
        """Returns whether that should be done again."""
        before = search.structure(self.db.reader)
        await self.db.write([search.merge_some()])
        return search.structure(self.db.reader) != before

    async def _keep_skill_files(self) -> None:
        if skill_files.any_due(self.db.reader):
            from .skills.files import bring_in_line  # Here, because most have no skill.

            await self.db.write(await self.db.scan(bring_in_line))

    async def _archive(self, request: Archive) -> None:
        from .archive import archive  # Here, because few supervisors absorb anything.

        async with self._deciding:
            statements = await self.db.scan(lambda db: archive(db, request, self.feed.now()))
            await self.db.write(statements)

    async def _about_releases(self, message: ToReleases | Advance) -> object:
        # Only a rollback writes memories. For the others, learning need not wait.
        decides = isinstance(message, ToReleases) and isinstance(message.request, RollBack)
        async with self._deciding if decides else self._releasing:
            plan = await self.db.scan(lambda db: self._plan(db, message))
            await self.db.write(plan.statements)
            if decides:
                await self._keep_skill_files()
        return plan.answer(self.db.reader)

    async def _on_command(self, command: Order) -> object:
        async with self._deciding:
            plan = await self.db.scan(lambda db: self._plan(db, command))
            await self.db.write(plan.statements)
            await self._keep_skill_files()
            answer = plan.answer(self.db.reader)
        if plan.statements and isinstance(answer, Receipt) and isinstance(command, ToCurator):
            self._post(command.place.project, answer.id, f"{answer.action} ({answer.by})")
        return answer

    def _plan(self, db: sqlite3.Connection, message: Order | ToReleases | Advance) -> Plan:
        context = RequestContext(db, self.redactor, *caller_of(message), self.feed.now())
        return plan_for(context, message)
