"""A repair: attribute the failure, patch the text, pass the gate. It goes round on one ledger."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec import json
from msgspec.structs import replace

from ....protocol.skill_jobs import Example, Gating, Repairing
from ....protocol.text import count, digest, one_line, plain
from ....storage import ledger, memories, skill_jobs
from ....storage.statements import Statement
from ...faults.masks import mask
from ...skills import episodes
from .. import replies
from . import behaviour, blame, examples, gating, patches
from .context import Context, Stopped, locks_of
from .drift import binding_of, drifted, stop_at, undrifted

_WITHOUT_RUNS = "without runs"


def hash_of_text(text: str) -> str:
    """Case counts, since `-r` is not `-R`."""
    return digest(*text.split())


def failure_of(db: sqlite3.Connection, job: Gating) -> tuple[str, ...]:
    """Equal for two gates that failed in the same way."""
    static = (c.findings for c in job.gate.checks if c.result == "failed" and c.name != "behaviour")
    found = [finding for findings in static for finding in findings]
    for each in gating.comparisons(db, job):
        if (run := each.candidate) and (behaviour.is_a_failure(each) or not behaviour.rank(run)):
            parts = [
                (receipt.part, mask(blame.line_of(receipt.output))) for receipt in run.receipts
            ]
            found.append(json.encode([each.test_case, run.result, parts[:1]]).decode())
    hashes = tuple(sorted(map(digest, found)))
    return hashes if job.test_cases else (*hashes, _WITHOUT_RUNS)


def stopping(db: sqlite3.Connection, job: Repairing, why: str) -> list[Statement]:
    repair = replace(job.repair, state="stopped", diagnosis=why)
    ended = replace(job, is_open=False, repair=repair, phase="judging", reply="")
    gate = skill_jobs.find(db, Gating, job.gate)
    cut_off = gating.stopping(db, gate, why, "not run") if gate and gate.is_open else []
    return [*cut_off, skill_jobs.save(ended)]


@dataclass
class Repairer:
    """Each phase ends in one commit, and can be begun again."""

    context: Context
    job: Repairing
    say: Callable[[str], None]

    async def go_on(self) -> None:
        """To its end. Raises Stopped or Postponed."""
        while self.job.is_open:
            match self.job.phase:
                case "judging":
                    await self._ask_for_a_patch()
                case "asking":  # Its attempt is spent, and its tokens.
                    await self._save(phase="judging")
                case "patching":
                    await self._patch()
                case "gating":
                    await self._gate()

    async def _save(self, *more: Statement, **changes: Any) -> None:
        self.job = replace(self.job, **changes)
        await self.context.db.write([*more, skill_jobs.save(self.job)])

    def _afford(self, tokens: int) -> None:
        repair, allowance = self.job.repair, self.job.repair.allowance
        if self.context.now() > repair.at + 60 * allowance.minutes:
            raise Stopped(f"deadline: its {count(allowance.minutes, 'minute')} are over")
        if (
            spent := ledger.spent_on(self.context.db.reader, repair.id)
        ) + tokens > allowance.tokens:
            raise Stopped(f"tokens: {spent:,} of {allowance.tokens:,} are spent, and it needs more")

    def _evidence(self, db: sqlite3.Connection) -> tuple[blame.Attribution, list[Example]]:
        if not (gate := skill_jobs.find(db, Gating, self.job.gate)):
            episode = episodes.get(db, self.job.project, self.job.episode)
            return blame.of_episode(episode), [examples.of_episode(episode)]
        runs, cases = gating.comparisons(db, gate), {case.name: case for case in gate.test_cases}
        attribution = blame.of_gate(gate.gate, runs)
        failing = [(cases[each.test_case], each.candidate) for each in blame.failing(runs)]
        found = [examples.of_run(case, run) for case, run in failing if run]
        static = Example(lineage=(), request="", outcome=attribution.why, steps=[])
        return attribution, found or [static]

    async def _ask_for_a_patch(self) -> None:
        context, project = self.context, self.job.project
        candidate = await context.db.scan(
            lambda db: undrifted(db, context, self.job, self.job.binding)
        )
        (whose, why), failures = await context.db.scan(self._evidence)
        await self._save(repair=(repair := replace(self.job.repair, blame=whose, diagnosis=why)))
        if whose != "skill":
            raise Stopped(f"it is not the skill's failure, and so nothing is patched: {why}")
        if repair.attempts >= repair.allowance.attempts:
            last = self.job.objection or why
            raise Stopped(f"attempts: {repair.attempts} are spent. Last: {last}")
        locks = locks_of(context.db.reader, project)
        room = context.room(project) - len(json.encode(candidate.body))
        if not (failures := examples.allowed(failures, locks, room)):
            raise Stopped("the failure cannot be told without a locked test case, or does not fit")
        question = patches.question_of(candidate.body, failures, self.job.objection)
        examples.check_is_clean(question, locks)
        self.say(f"asking for patch {repair.attempts + 1} of {repair.allowance.attempts}")
        async with context.reserved(project, repair.id, question, self._afford) as ask:
            await self._save(phase="asking", repair=replace(repair, attempts=repair.attempts + 1))
            answer, _ = await ask(question)
        if answer.ending != "answered":
            raise Stopped(f"no patch came: {one_line(plain(answer.text), 200)}")
        await self._save(phase="patching", reply=answer.text)

    async def _patch(self) -> None:
        context, job = self.context, self.job
        try:
            patch = replies.read(job.reply, patches.Patch)
            body = memories.bodies(context.db.reader, job.candidate)[job.revision - 1]
            body = patches.patched(body, patch)
        except replies.Rejected as rejected:
            return await self._save(phase="judging", reply="", objection=rejected.ruling.reason)
        if suggestion := one_line(plain(patch.split), 600):
            await self._save(repair=replace(job.repair, suggestion=suggestion))
        if (tried := hash_of_text(body.conclusion)) in job.tried:
            raise Stopped("repeated candidate: the patch gives a text that has failed already")
        await context.db.scan(self._check_surroundings)
        candidate = await context.revise(job, body, f"patched by a model in {job.id}")
        gate = await context.db.scan(
            lambda db: gating.begun(db, context, job.project, candidate, job.site)
        )
        return await self._save(
            *gating.opening(replace(gate, repair=job.id)),
            phase="gating",
            reply="",
            objection="",
            gate=gate.id,
            revision=candidate.revision,
            binding=replace(job.binding, body=gate.gate.binding.body),
            tried=(*job.tried, tried),
        )

    def _check_surroundings(self, db: sqlite3.Connection) -> None:
        """The body is the curator's to compare, since a restart may find it patched already."""
        job = self.job
        now = binding_of(
            db, self.context, job.project, memories.get(db, job.project, job.candidate)
        )
        if drifts := drifted(replace(job.binding, body=now.body), now):
            raise stop_at(drifts)

    async def _gate(self) -> None:
        db, job = self.context.db.reader, self.job
        if not (gate := skill_jobs.find(db, Gating, job.gate)):
            raise Stopped("its gate was erased")
        if gate.is_open:
            gate = await gating.go_on(self.context, gate, self.say, self._afford)
        if gate.gate.verdict == "passed":
            return await self._save(is_open=False, repair=replace(job.repair, state="repaired"))
        if gate.gate.verdict != "failed":
            raise Stopped(f"the gate was not run: {gate.gate.checks[-1].findings[0]}")
        failure = failure_of(db, gate)
        await self._save(phase="judging", failures=(*job.failures, failure))
        if failure in job.failures:
            raise Stopped("no progress: it fails just as it did before the patch")
        # A text that failed before any run says nothing of how many test cases it would fail.
        ran = [len(each) for each in job.failures if _WITHOUT_RUNS not in each]
        if ran and _WITHOUT_RUNS not in failure and len(failure) > min(ran):
            raise Stopped("no progress: more test cases fail than before the patch")
        return None
