"""What all work on skills is done with, and how it gets a model's answer."""

import math
import sqlite3
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import trio
from msgspec.structs import replace

from ....protocol.memory import Body, Memory, Source
from ....protocol.messages import Wait
from ....protocol.provider import Answer, Inquiry
from ....protocol.runs import Limits, Sandbox
from ....protocol.skill_filings import FileSkill, ReleaseSkill
from ....protocol.skill_jobs import SkillJob
from ....storage import skill_jobs, test_cases
from ....storage.database import Database
from ...skills.locks import Locks
from .. import budget
from ..caller import Caller
from ..consents import Consent, Resources, consents_of, model_for
from ..filing import Ask
from ..planning import Planner
from ..runner import Question

Asking = Callable[[Question], Awaitable[tuple[Answer, int]]]
Afford = Callable[[int], None]  # Raises Stopped unless so many more tokens may be spent.

NO_PROVIDER = "the admin is off, so no model can be asked. See `hardwon admin enable --help`"
_FRAME_TOKENS = 1_500  # For the instructions and the schema.


class Stopped(Exception):
    """A job cannot go on, and says why."""


class Postponed(Exception):
    def __init__(self, wait: Wait) -> None:
        self.wait = wait


class Model(NamedTuple):
    consent: Consent
    name: str


def model_of(db: sqlite3.Connection, project: int) -> Model | None:
    """That of the first host whose review is on. A review of history allows nothing else."""
    live = (each for each in consents_of(db, project).values() if not each.history)
    return next((Model(each, model_for(db, each, "")) for each in live), None)


def locks_of(db: sqlite3.Connection, project: int) -> Locks:
    return Locks(test_cases.standing(db, project))


@dataclass
class Context:
    db: Database
    resources: Resources
    caller: Caller
    ask_curator: Ask
    find_sandbox: Callable[[], Sandbox]  # It blocks at first, and remembers.
    scratch: Path  # Holds the folder of each run that has not ended.
    now: Callable[[], float]

    @property
    def limits(self) -> Limits:
        settings = self.resources.settings
        return Limits(
            actions=settings.skill_run_actions,
            tokens=settings.skill_run_tokens,
            seconds=settings.skill_run_s,
        )

    async def save(self, *jobs: SkillJob) -> None:
        await self.db.write(list(map(skill_jobs.save, jobs)))

    async def file(self, filing: FileSkill | ReleaseSkill) -> Memory:
        return await self.ask_curator(filing, Memory)

    async def revise(self, job: SkillJob, body: Body, label: str) -> Memory:
        """With a model's text. It is refused if the candidate has moved on since the job began."""
        source = Source(label=label, evidence="model_reported", at=self.now())
        filing = FileSkill(project=job.project, body=body, origin="admin", sources=[source])
        return await self.file(replace(filing, id=job.candidate, revision=job.revision))

    def model(self, project: int) -> Model:
        if model := model_of(self.db.reader, project):
            return model
        raise Stopped(NO_PROVIDER)

    def room(self, project: int) -> int:
        """The bytes that a packet may have."""
        consent = self.model(project).consent
        overhead = self.resources.providers[consent.reviewer.provider].overhead
        return (consent.terms.batch_input - overhead - _FRAME_TOKENS) * budget.BYTES_A_TOKEN

    @asynccontextmanager
    async def reserved(
        self, project: int, payer: str, question: Question, afford: Afford = lambda _: None
    ) -> AsyncGenerator[Asking]:
        """One call, charged to the job `payer`. Raises Postponed or Stopped before it yields."""
        consent, model = self.model(project)
        most_output = min(question.most_output, consent.terms.batch_output)
        inquiry = Inquiry(*question[:3], model, most_output, self.resources.settings.admin_limit_s)
        afford(budget.tokens_to_reserve(self.resources, consent, inquiry))
        async with self.caller.reserving:
            planner = Planner(self.db.reader, self.resources, self.now())
            if why := planner.why_unavailable(consent, inquiry):
                raise Stopped(why)
            if wait := planner.wait_for_tokens(consent, inquiry):
                raise Postponed(wait) if wait.until < math.inf else Stopped(wait.reason)
            call = await self.caller.reserve(consent, payer, inquiry)
        try:
            yield lambda _: self.caller.make(call, consent, inquiry)
        finally:
            with trio.CancelScope(shield=True):
                await self.caller.close(payer, "it was cut off")
