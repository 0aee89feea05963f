"""Judges the actions of a run, performs them in its copy, and checks its output."""

from dataclasses import dataclass
from pathlib import Path

import trio
from msgspec import convert
from trio.to_thread import run_sync

from ....protocol.runs import Action, CheckReceipt, Deed, Exit, Run, Sandbox
from ....protocol.text import one_line, plain
from ...faults.excerpt import excerpt
from ...privacy.private_files import without_private_lines
from ...privacy.redactor import Redactor
from ...skills import trees
from . import file_tools, machine, rules, workspace
from .machine import Outcome
from .workspace import Trial

_READ, _KEPT_OUTPUT, _KEPT_FILE = 64_000, 4_000, 12_000  # Characters.


@dataclass
class Broker:
    sandbox: Sandbox
    redactor: Redactor
    trial: Trial

    async def judge(self, run: Run, action: Action, now: float) -> Run:
        if why := await run_sync(rules.why_not, run, self.trial, action, now):
            return machine.recorded(run, self._outcome(run, action, Exit(None, ""), why))
        return machine.approved(run, machine.permit(run, action, now))

    async def perform(self, run: Run, action: Action) -> Outcome:
        if action.tool != "run":
            done = await run_sync(file_tools.perform, action, self.trial.work)
            return self._outcome(run, action, Exit(*done))
        if not run.receipts:
            return self._outcome(run, action, await self._run(action.command, self.trial.work))
        # What a command will write is not known until it has, so a fix that strays is undone.
        before = await run_sync(workspace.changed, self.trial)
        twin = await run_sync(workspace.duplicate, self.trial)
        done = await self._run(action.command, self.trial.work)
        after = await run_sync(workspace.changed, self.trial)
        strays = (p for p in sorted(after) if not rules.may_fix(p, before, run.receipts[-1]))
        if not (stray := next(strays, "")):
            return self._outcome(run, action, done)
        await run_sync(workspace.restore, self.trial, twin)
        why = f"it changed {workspace.shown(stray)} and was undone: {rules.OUT_OF_BOUNDS}"
        return self._outcome(run, action, done, why)

    async def check(self) -> CheckReceipt | None:
        """Of the first part that fails. A part may need what those before it have made."""
        twin = await run_sync(workspace.duplicate, self.trial)
        try:
            for number, part in enumerate(self.trial.exercise.check, 1):
                if (done := await self._run(part, twin)).code != 0:
                    part, output = self._clean(part, _without(part, done.output))
                    output = excerpt(output, _KEPT_OUTPUT)
                    return CheckReceipt(
                        part=part, number=number, exit_code=done.code, output=output
                    )
            return None
        finally:
            with trio.CancelScope(shield=True):
                await run_sync(trees.remove, twin)

    async def _run(self, command: str, folder: Path) -> Exit:
        """Raises ValidationError if the result is malformed."""
        limit_s = self.trial.limits.command_s
        done = await self.sandbox.run(command, folder, self.trial.path, limit_s)
        done = convert(tuple(done), Exit)
        if done.code is None:
            return Exit(
                None, f"{done.output}\n[it was ended; a command has {limit_s:g} s]".lstrip()
            )
        return done

    def _outcome(self, run: Run, action: Action, done: Exit, denial: str = "") -> Outcome:
        target, output, denial = self._clean(action.target, done.output, denial)
        deed = Deed(
            tool=action.tool,
            target=excerpt(target, _KEPT_OUTPUT),
            exit_code=done.code,
            output=excerpt(output, _KEPT_FILE if action.tool == "read" else _KEPT_OUTPUT),
            denial=one_line(denial, 400),
        )
        return Outcome(machine.fingerprint(run, action), deed)

    def _clean(self, *texts: str) -> list[str]:
        return self.redactor.redact(
            *(without_private_lines(plain(excerpt(t, _READ))) for t in texts)
        )


def _without(part: str, output: str) -> str:
    """A shell quotes a line that it cannot read. A single word, such as `make`, tells nothing."""
    for line in (line.strip() for line in part.split("\n")):
        if " " in line:
            output = output.replace(line, "[the check]")
    return output
