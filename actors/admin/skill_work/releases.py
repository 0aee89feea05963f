"""Whether a candidate may be promoted, and which version a rollback leads to. This only reads."""

from pathlib import PurePosixPath

from ....protocol.errors import HardwonError
from ....protocol.memory import Memory
from ....protocol.skill_filings import ReleaseSkill
from ....protocol.skill_jobs import Gating
from ....protocol.skill_requests import PromoteSkill, RollBackSkill
from ....protocol.skills import replaced_version
from ....protocol.text import digest
from ....storage import history, memories, skill_jobs
from . import checks
from .drift import baseline_of, binding_of, drifted, in_words
from .views import Viewer


def promotion(viewer: Viewer, order: PromoteSkill) -> ReleaseSkill | None:
    """None if this very request has been carried out."""
    if order.gate and history.receipt(viewer.db, order.gate):
        return None
    db, candidate = viewer.db, viewer.candidate(order.name)
    name, job = candidate.body.title, skill_jobs.last(db, Gating, candidate.id)
    again = f"Run `hardwon skill check {name}`."
    if not job or job.gate.verdict != "passed":
        verdict = f"is {job.gate.verdict}" if job else "was never run"
        raise HardwonError(f"{name} has no pass: its gate {verdict}. {again}")
    if job.id != order.gate:
        raise HardwonError(f"{name} was checked again meanwhile. Look at it again.")
    if drifts := drifted(
        job.gate.binding, binding_of(db, viewer.context, viewer.project, candidate)
    ):
        raise HardwonError(f"The pass of {name} is void, since {in_words(drifts)}. {again}")
    # A source may have fallen, or a test case of another skill been locked.
    if (source := checks.source(db, candidate, viewer.locks)).result == "failed":
        raise HardwonError(f"The pass of {name} is void, since {source.findings[0]}.")
    doubts = [check.name for check in job.gate.checks if check.result == "review"]
    if doubts and not order.reviewed:
        raise HardwonError(
            f"Its {' and '.join(doubts)} must be reviewed. Then add --accept-review."
        )
    reason = f"It passed {job.id}."
    if doubts:
        reason += f" Reviewed: {', '.join(doubts)}."
    return _release(viewer, job.id, candidate, candidate.revision, reason, order.folders)


def rollback(viewer: Viewer, order: RollBackSkill) -> ReleaseSkill | None:
    name, _ = viewer.resolve(order.name)
    if not (current := baseline_of(viewer.db, viewer.project, name)):
        raise HardwonError(f"{name} has no version in use. See `hardwon skill show {name}`.")
    request_id = digest(current.id, str(order.version), str(order.to))
    if history.receipt(viewer.db, request_id):
        return None
    if order.version != current.revision:
        raise HardwonError(f"{name} is at version {current.revision} by now. Look at it again.")
    versions = memories.bodies(viewer.db, current.id)
    to = order.to or replaced_version(versions)
    if not 0 < to < len(versions):
        there = f"version {order.to} before" if order.to else "earlier text than that of"
        raise HardwonError(
            f"{name} has no {there} version {current.revision}. "
            f"To withdraw it, use `hardwon revoke {current.id}`."
        )
    if versions[to - 1] == current.body:
        raise HardwonError(f"Version {current.revision} has the text of version {to} already.")
    return _release(viewer, request_id, current, to, order.reason, order.folders)


def _release(
    viewer: Viewer, request_id: str, memory: Memory, revision: int, reason: str, folders: list[str]
) -> ReleaseSkill:
    for folder in map(PurePosixPath, folders):
        if folder.is_absolute() or ".." in folder.parts:
            raise HardwonError(f"{folder} is no folder of this checkout.")
    current = viewer.promoted.get(memory.body.title)
    return ReleaseSkill(
        project=viewer.project,
        request_id=request_id,
        id=memory.id,
        revision=revision,
        baseline=current.revision if current else 0,
        reason=reason,
        checkout=viewer.asker.place.checkout,
        folders=folders,
    )
