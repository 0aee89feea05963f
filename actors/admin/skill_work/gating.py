"""A gate: the checks that need no run, then each test case on the candidate and on the baseline."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from typing import Literal

import trio
from msgspec.structs import replace

from ....protocol.memory import Memory
from ....protocol.runs import Run
from ....protocol.skill_jobs import Gating, RunSite
from ....protocol.skill_text import render
from ....protocol.skills import Check, Comparison, Gate, TestCase, Verdict
from ....storage import memories, skill_jobs, test_cases
from ....storage.statements import Statement
from ...skills import trees
from .. import runner
from . import behaviour, checks
from .context import NO_PROVIDER, Afford, Asking, Context, Stopped, locks_of, model_of
from .dependencies import dependencies
from .drift import baseline_of, binding_of, counted_cases, settings_of, stop_at, undrifted

Side = Literal["candidate", "baseline"]

_NO_SANDBOX = (
    "there is no sandbox here. Install bubblewrap, or add --unsandboxed to let a model's commands "
    "run with your rights"
)


def begun(
    db: sqlite3.Connection, context: Context, project: int, candidate: Memory, site: RunSite
) -> Gating:
    """It has ended already if nothing is to be run."""
    body, sandbox = candidate.body, context.find_sandbox().name
    baseline, cases = baseline_of(db, project, body.title), counted_cases(db, project, body.title)
    found = [
        checks.source(db, candidate, locks_of(db, project)),
        checks.structure(body),
        dependencies(body, site, [case.exercise.start for case in cases]),
        checks.length(body, baseline and baseline.body),
    ]
    gate = Gate(
        id=f"g_{os.urandom(6).hex()}",
        at=context.now(),
        candidate=candidate.id,
        revision=candidate.revision,
        baseline=baseline.revision if baseline else 0,
        binding=binding_of(db, context, project, candidate),
        sandbox=sandbox,
        verdict="running",
        checks=found,
    )
    job = Gating(
        id=gate.id,
        project=project,
        candidate=candidate.id,
        revision=candidate.revision,
        gate=gate,
        site=site,
        skill=baseline.id if baseline else "",
        test_cases=cases,
    )
    if behaviour.verdict_of(found) == "failed":
        why = "another check has failed"
    elif not model_of(db, project):
        why = NO_PROVIDER
    else:
        why = behaviour.why_too_few(cases) or why_no_sandbox(context, site.unsandboxed)
    return _ended(replace(job, test_cases=[]), behaviour.not_run(why)) if why else job


def why_no_sandbox(context: Context, has_consent: bool) -> str:
    return _NO_SANDBOX if context.find_sandbox().name == "none" and not has_consent else ""


def opening(job: Gating) -> list[Statement]:
    """From now on the results of its open test cases are known, so none of them can be locked."""
    seen = (case for case in job.test_cases if not case.locked)
    return [skill_jobs.save(job), test_cases.mark_seen(job.project, seen)]


def comparisons(db: sqlite3.Connection, job: Gating) -> list[Comparison]:
    return [
        Comparison(
            test_case=case.name,
            locked=case.locked,
            candidate=skill_jobs.run(db, _run_id(job, number, "candidate")),
            baseline=skill_jobs.run(db, _run_id(job, number, "baseline")),
        )
        for number, case in enumerate(job.test_cases)
    ]


async def go_on(
    context: Context, job: Gating, say: Callable[[str], None], afford: Afford = lambda _: None
) -> Gating:
    """To its end. Raises Stopped or Postponed."""
    for number, case, side in _runs(job):
        run = skill_jobs.run(context.db.reader, id_ := _run_id(job, number, side))
        if not run:
            # A run that has begun keeps its version. No further one is paid for a void verdict.
            await context.db.scan(lambda db: undrifted(db, context, job, job.gate.binding))
            run = Run(id=id_, sandbox=job.gate.sandbox)
        if not run.result:
            say(f"running test case {number + 1} of {len(job.test_cases)} on the {side}")
            run = await _carry_out(context, job, case, side, run, afford)
        if run.result in ("unknown", "cancelled"):
            is_the_providers = run.reason.startswith("provider")  # Else it may quote the case.
            raise Stopped(
                run.reason.partition(":")[0] if case.locked and not is_the_providers else run.reason
            )
    job = _ended(job, behaviour.judge(comparisons(context.db.reader, job)))
    await context.save(job)
    return job


def stopping(db: sqlite3.Connection, job: Gating, why: str, verdict: Verdict) -> list[Statement]:
    runs = (run for each in comparisons(db, job) for run in (each.candidate, each.baseline))
    cut_off = (runner.ended(run, "cancelled", why) for run in runs if run and not run.result)
    ended = _ended(job, behaviour.not_run(why))
    ended = replace(ended, gate=replace(ended.gate, verdict=verdict))
    return [*(skill_jobs.save_run(job, run) for run in cut_off), skill_jobs.save(ended)]


def _ended(job: Gating, last: Check) -> Gating:
    found = [*job.gate.checks, last]
    gate = replace(job.gate, checks=found, verdict=behaviour.verdict_of(found))
    return replace(job, is_open=False, gate=gate)


def _runs(job: Gating) -> Iterator[tuple[int, TestCase, Side]]:
    for number, case in enumerate(job.test_cases):
        yield number, case, "candidate"
        if job.skill:
            yield number, case, "baseline"


def _run_id(job: Gating, number: int, side: Side) -> str:
    """The gates of one repair share the runs of their baseline."""
    return f"{job.site.request_id if side == 'baseline' else job.id}-{number}-{side}"


async def _carry_out(
    context: Context, job: Gating, case: TestCase, side: Side, run: Run, afford: Afford
) -> Run:
    async def save(run: Run) -> None:
        await context.db.write([skill_jobs.save_run(job, run)])

    sandbox = await trio.to_thread.run_sync(context.find_sandbox)
    is_new = side == "candidate"
    id_, version = (job.candidate, job.revision) if is_new else (job.skill, job.gate.baseline)
    payer, reserved = job.repair or job.id, list[Asking]()
    trial = runner.Trial(
        skill=render(memories.bodies(context.db.reader, id_)[version - 1], id_, version),
        exercise=case.exercise,
        limits=context.limits,
        path=job.site.path,
        ignored=context.resources.settings.ignore_paths,
        folder=context.scratch / payer / run.id,
        room=context.room(job.project),
    )
    driver = runner.Runner(
        sandbox, context.caller.redactor, lambda asked: reserved.pop()(asked), save, context.now
    )
    while not run.result:
        afford(0)
        # A run cannot keep its model or its limits, and the change may be undone before its end.
        if settings_of(context.db.reader, context, job.project) != job.gate.binding.settings:
            raise stop_at(["settings"])
        async with AsyncExitStack() as step:
            # The budget is asked before the step begins, since a step that has begun cannot wait.
            if question := driver.question(run, trial):
                call = context.reserved(job.project, payer, question, afford)
                reserved[:] = [await step.enter_async_context(call)]
            run = await driver.step(run, trial)
    await trio.to_thread.run_sync(trees.remove, trial.folder)
    return run
