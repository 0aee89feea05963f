"""The guard keeps the tasks, and judges tool calls in the projects where it is switched on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import assert_never

import trio
from msgspec import msgpack

from ...protocol.errors import UNKNOWN_CONVERSATION, HardwonError, for_people_only
from ...protocol.events import Place
from ...protocol.messages import ToGuard
from ...protocol.news import News
from ...protocol.tasks import (
    AccountChanged,
    ApproveRules,
    GuardMode,
    GuardState,
    Judge,
    Judged,
    SetGuard,
    Task,
    UpdateTask,
)
from ...storage import guard, journal, projects, switches, tasks
from ...storage.database import Database
from .. import binding, permissions
from ..privacy.redactor import Redactor
from ..runtime.feed import Feed
from ..runtime.inbox import Inbox, Reply
from . import approvals, contracts

_decoder: msgpack.Decoder[ToGuard | Judge] = msgpack.Decoder(ToGuard | Judge)

_DENIALS_LISTED = 20
_MODES: dict[str, GuardMode] = {"observe": "observe", "enforce": "enforce"}


@dataclass
class Guard:
    db: Database
    redactor: Redactor
    feed: Feed
    # Tells the hook client what to deny while nobody answers. None: the guard is off everywhere.
    publish_marks: Callable[[Sequence[str] | None], None]
    _judging: trio.Lock = field(default_factory=trio.Lock)  # From a read to its write.

    async def run(self, inbox: Inbox) -> None:
        self._publish()  # A crash may have come between a commit and this.
        await inbox.serve(_decoder, self._handle)

    async def _handle(self, message: ToGuard | Judge, reply: Reply) -> None:
        async with self._judging:
            if isinstance(message, Judge):
                answer = await self._judge(message)
            else:
                answer = await self._obey(message)
        await reply(answer)

    async def _obey(self, command: ToGuard) -> object:
        match request := command.request:
            case UpdateTask():
                return await self._update_task(command, request)
            case SetGuard():
                if request.mode:
                    await self._switch(command, request.mode)
                return self._state(command, request.task)
            case ApproveRules():
                for_people_only(command.by, "approve")
                if task := self._task(command, request.task):
                    approval = approvals.approved(self.db.reader, task, request, self.feed.now())
                    await self.db.write([guard.approve(approval)])
                return self._state(command, request.task)
            case AccountChanged():
                return await self.db.write([guard.note_account_change(self.feed.now())])
            case _:
                assert_never(request)

    def _task(self, command: ToGuard, id_: str) -> Task | None:
        db = self.db.reader
        if not id_:
            return tasks.latest(db, command.place.checkout, command.conversation or None)
        if tasks.project_of(db, id_) != command.place.project:
            raise HardwonError(f"This project has no task {id_}.")
        return tasks.get(db, id_)

    async def _update_task(self, command: ToGuard, request: UpdateTask) -> list[Task]:
        if request.needs_conversation and not command.conversation:
            raise HardwonError(UNKNOWN_CONVERSATION)
        task, now = self._task(command, request.id), self.feed.now()
        if not (request.contract or request.status):
            return [task] if task else []
        db, checkout = self.db.reader, task.checkout if task else command.place.checkout
        start = contracts.Start(tasks.next_active_since(db, checkout, now), journal.newest(db))
        new = contracts.updated(task, request, command, self.redactor.redact, start)
        if new is not task:
            await self.db.write([tasks.save(command.place.project, new, now)])
        return [new]

    async def _switch(self, command: ToGuard, mode: GuardMode) -> None:
        for_people_only(command.by, "switch the guard")
        project = command.place.project
        folders = [command.place.checkout, *projects.roots_of(self.db.reader, project)]
        await self.db.write(
            [
                switches.save("guard", project, mode),
                guard.mark("", (Place(project=project, checkout=f) for f in folders)),
            ]
        )
        self._publish()

    def _publish(self) -> None:
        is_on = switches.projects_with(self.db.reader, "guard")
        self.publish_marks(guard.enforced_marks(self.db.reader) if is_on else None)

    def _mode(self, project: int) -> GuardMode:
        return _MODES.get(switches.read(self.db.reader, "guard", project), "off")

    def _state(self, command: ToGuard, id_: str) -> GuardState:
        db, project, task = self.db.reader, command.place.project, self._task(command, id_)
        approval = task and guard.approval_of(db, task.id)
        return GuardState(
            mode=self._mode(project),
            task=task,
            approval=approval,
            void=approvals.why_void(db, task, approval),
            last_call_at=guard.last_call_at(db, project),
            denials=guard.denials(db, project, _DENIALS_LISTED),
        )

    async def _judge(self, ask: Judge) -> str:
        db, now, intent, project = self.db.reader, self.feed.now(), ask.intent, ask.place.project
        bound = binding.task_in(db, [ask.place], ask.conversation)
        (why,) = self.redactor.redact(self._why_denied(ask, bound))
        why += f" (task {bound[0]})" if why and bound[0] else ""
        enforced = self._mode(project) == "enforce"
        judged = Judged(now, ask.conversation, intent.tool[:200], why, enforced)
        dispatched = self._dispatched_under(ask) or bound
        new = [] if ask.place in guard.marked(db, ask.conversation) else [ask.place]
        marks = [guard.mark(ask.conversation, new), guard.mark("", new)]
        await self.db.write(
            [guard.record(project, intent.call or str(now), dispatched, judged), *marks]
        )
        if new:
            self._publish()
        if why:
            text = f"{'denied' if enforced else 'would deny'}: {why}"
            self.feed.post(News(at=now, kind="denial", project=project, actor="guard", text=text))
        return why if enforced else ""

    def _dispatched_under(self, ask: Judge) -> tuple[str, int] | None:
        agent = ask.intent.agent
        dispatch = journal.dispatch_of(self.db.reader, ask.conversation, agent) if agent else None
        return dispatch and (dispatch.task, dispatch.task_revision)

    def _why_denied(self, ask: Judge, bound: tuple[str, int]) -> str:
        db = self.db.reader
        task = tasks.get(db, bound[0])
        approval = task and guard.approval_of(db, task.id)
        why = approvals.why_void(db, task, approval)
        if why or not (task and approval and approval.basis):
            return why
        if (self._dispatched_under(ask) or bound) != bound:
            return "the task was changed after this subagent was dispatched"
        if guard.has_bearing_after(db, ask.conversation, approval.basis.last_event):
            return "the user wrote a new message or interrupted after the approval"
        calls_made = guard.count_let_through(db, task.id) if task.budget else 0
        return permissions.why_denied(ask.host, ask.intent, task, approval, calls_made)
