"""Takes a run from one checkpoint to the next. One is saved before each side effect."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import trio
from msgspec import ValidationError, json
from msgspec.structs import replace
from trio.to_thread import run_sync

from ....protocol.errors import HardwonError
from ....protocol.provider import Answer
from ....protocol.runs import Action, Run, Sandbox
from ....protocol.text import digest
from ...privacy.redactor import Redactor
from ...skills.trees import TooLarge
from .. import replies
from ..budget import tokens_in
from . import machine, workspace
from .broker import Broker
from .instructions import Question, question_of
from .machine import ended
from .workspace import Trial


@dataclass
class Runner:
    sandbox: Sandbox
    redactor: Redactor
    ask: Callable[[Question], Awaitable[tuple[Answer, int]]]  # The answer, and the tokens charged.
    save: Callable[[Run], Awaitable[None]]  # Commits a checkpoint.
    now: Callable[[], float]

    def resumed(self, run: Run, trial: Trial) -> Run:
        """As it is, or ended with the reason why it cannot go on. Nothing is saved."""
        if why := machine.why_unsound(run):
            return ended(replace(run, result=None), "refused", f"unsound checkpoint: {why}")
        if run.result:
            return run
        if run.begun:
            return ended(
                run, "unknown", f"unknown outcome: it was cut off in the phase {run.phase}"
            )
        if run.sandbox != self.sandbox.name:
            return ended(run, "refused", f"wrong target: it began with the sandbox {run.sandbox}")
        if run.phase != "copy" and run.subject != _subject(trial):
            return ended(run, "refused", "wrong target: it began with another skill or test case")
        if run.phase != "copy" and not workspace.is_prepared(trial):
            return ended(run, "unknown", "copy lost: the run's folder is gone")
        return run

    def question(self, run: Run, trial: Trial) -> Question | None:
        """What the next step would ask, so that the caller can first wait for the budget."""
        if self._stopped(run, trial).phase != "ask":
            return None
        asked = self._question(run, trial)
        return asked if isinstance(asked, Question) else None

    async def step(self, run: Run, trial: Trial) -> Run:
        """After a cancellation or an error, the run is what was saved last."""
        if run.result:
            return run
        if not (run := self._stopped(run, trial)).result:
            began_at = trio.current_time()
            with trio.move_on_after(trial.limits.seconds - run.seconds) as limit:
                run = await self._advance(run, trial)
            spent = run.seconds + trio.current_time() - began_at
            if limit.cancelled_caught:
                spent = max(spent, trial.limits.seconds)
            run = replace(run, seconds=spent)
            if why := machine.why_over(run, trial.limits):
                run = ended(run, "failed", why)
        run = replace(run, reason=self.redactor.redact(run.reason)[0])
        with trio.CancelScope(shield=True):  # An outcome that is known must not become unknown.
            await self.save(run)
        return run

    def _stopped(self, run: Run, trial: Trial) -> Run:
        run = self.resumed(run, trial)
        if not any(part.strip() for part in trial.exercise.check):
            return ended(run, "refused", "no check: the test case has no command")
        why = machine.why_over(run, trial.limits)
        return ended(run, "failed", why) if why else run

    def _question(self, run: Run, trial: Trial) -> Question | Run:
        (prompt,) = self.redactor.redact(trial.exercise.prompt)
        if not (asked := question_of(run, trial.skill, prompt, trial.room)):
            return ended(run, "refused", f"packet too large: it may have {trial.room:,} bytes")
        if run.tokens + tokens_in(asked.instructions + asked.packet) > trial.limits.tokens:
            return ended(run, "failed", f"token limit: a call would pass {trial.limits.tokens:,}")
        return asked

    async def _begin(self, run: Run) -> Run:
        if (run := machine.began(run, self.now())).begun:
            await self.save(run)
        return run

    async def _advance(self, run: Run, trial: Trial) -> Run:
        if run.phase == "ask":
            return await self._propose(run, trial)
        # A check in a sandbox leaves nothing behind, so it may be made again.
        is_exposed = run.phase in ("probe", "check") and run.sandbox == "none"
        if (run.phase == "act" or is_exposed) and not (run := await self._begin(run)).begun:
            return run
        broker, action = Broker(self.sandbox, self.redactor, trial), run.pending
        try:
            if run.phase == "copy":
                await run_sync(workspace.prepare, trial)
                return machine.copied(run, _subject(trial))
            if not action:
                return machine.checked(run, await broker.check())
            if run.phase == "approve":
                return await broker.judge(run, action, self.now())
            run = machine.recorded(run, await broker.perform(run, action))
            why = action.tool != "read" and await run_sync(workspace.why_tampered, trial)
            return ended(run, "failed", why) if why else run
        except ValidationError as error:
            return ended(run, "refused", f"malformed tool result: {error}")
        except TooLarge as error:
            return ended(run, "failed", f"size limit: {error}")
        except (HardwonError, OSError) as error:
            return ended(run, "unknown", f"environment failed: {error}")

    async def _propose(self, run: Run, trial: Trial) -> Run:
        if not isinstance(asked := self._question(run, trial), Question):
            return asked
        run = await self._begin(run)
        answer, tokens = await self.ask(asked)
        run = replace(run, tokens=run.tokens + tokens)
        if answer.ending != "answered":
            (said,) = self.redactor.redact(answer.text)
            return ended(run, "unknown", f"provider {answer.ending}: {said}")
        try:
            return machine.proposed(run, replies.read(answer.text, Action))
        except replies.Rejected as rejected:
            (said,) = self.redactor.redact(str(rejected))
            return ended(run, "refused", f"malformed proposal: {said}")


def _subject(trial: Trial) -> str:
    return digest(trial.skill, json.encode(trial.exercise).decode())
