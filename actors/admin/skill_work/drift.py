"""What a verdict rests on, as hashes. No write voids a pass: it is compared when it is read."""

import sqlite3
from collections.abc import Sequence

from msgspec import json

from ....protocol.errors import HardwonError
from ....protocol.memory import Memory
from ....protocol.runs import Start
from ....protocol.skill_jobs import SkillJob
from ....protocol.skills import Binding, TestCase
from ....protocol.text import digest
from ....storage import memories, skills, test_cases
from ...skills import starts
from .context import Context, Stopped, model_of


def baseline_of(db: sqlite3.Connection, project: int, name: str) -> Memory | None:
    """The version that agents have, or had until it was disputed."""
    current = skills.current(db, project, name)
    return current if current and current.state in ("active", "disputed") else None


def counted_cases(db: sqlite3.Connection, project: int, name: str) -> list[TestCase]:
    return [case for case in test_cases.of_skill(db, project, name) if not case.waits]


def binding_of(
    db: sqlite3.Connection, context: Context, project: int, candidate: Memory
) -> Binding:
    """It reads the starting folders, so call it in a thread."""
    body, ignored = candidate.body, context.resources.settings.ignore_paths
    baseline = baseline_of(db, project, body.title)
    cases = counted_cases(db, project, body.title)
    contents = {start: _contents(start, ignored) for start in {c.exercise.start for c in cases}}
    return Binding(
        body=_hash(body.title, body.conditions, body.conclusion),
        baseline=_hash(baseline and (baseline.id, baseline.revision)),
        intent=_hash(body.intent),
        settings=settings_of(db, context, project),
        test_cases=_hash(
            [(c.name, c.locked, c.exercise, contents[c.exercise.start]) for c in cases]
        ),
    )


def settings_of(db: sqlite3.Connection, context: Context, project: int) -> str:
    model = model_of(db, project)
    reviewer = model and model.consent.reviewer
    provider = (reviewer.provider, reviewer.endpoint, model.name) if model and reviewer else ()
    ignored = context.resources.settings.ignore_paths
    return _hash(provider, context.find_sandbox().name, context.limits, ignored)


def drifted(then: Binding, now: Binding) -> list[str]:
    return [name for name in Binding.__struct_fields__ if getattr(then, name) != getattr(now, name)]


def in_words(drifts: Sequence[str]) -> str:
    return f"its {' and its '.join(drifts).replace('_', ' ')} changed"


def undrifted(db: sqlite3.Connection, context: Context, job: SkillJob, then: Binding) -> Memory:
    """The job's candidate. Raises Stopped."""
    candidate = memories.get(db, job.project, job.candidate)
    if candidate.state != "active":
        raise Stopped(f"drift: it is {candidate.state}")
    if drifts := drifted(then, binding_of(db, context, job.project, candidate)):
        raise stop_at(drifts)
    return candidate


def stop_at(drifts: Sequence[str]) -> Stopped:
    return Stopped(f"drift: {in_words(drifts)} meanwhile")


def _hash(*values: object) -> str:
    return digest(json.encode(values).decode())


def _contents(start: Start, ignored: Sequence[str]) -> str:
    try:
        return starts.hash_of(start, ignored)
    except HardwonError:
        return ""  # The run says what is wrong with it.
