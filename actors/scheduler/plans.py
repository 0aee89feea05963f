"""When a job runs next, and why it waits. These are plain functions of the time."""

from collections.abc import Sequence

from msgspec.structs import replace

from ...protocol.messages import Job, JobKind, Wait

GATHER_S = 1  # So that a burst of new memories makes one run.
PAUSE_S = 0.02
LEASE_S = 30
FIRST_RETRY_S, LONGEST_RETRY_S = 2, 3600
ITS_TURN = Wait("waiting for its turn")


def new_index_job(project: int, now: float) -> Job:
    return Job(project, "index", now + GATHER_S, 0, 0, "new memories are being gathered")


def new_review_job(project: int, now: float) -> Job:
    return Job(project, "review", now + GATHER_S, 0, 0, "new evidence is being gathered")


def new_sync_job(project: int, now: float) -> Job:
    return Job(project, "sync", now + GATHER_S, 0, 0, "changes are being gathered")


def at_once(project: int, kind: JobKind, now: float) -> Job:
    return Job(project, kind, now, 0, 0, ITS_TURN.reason)


def starts_at(job: Job) -> float:
    """A job whose process was killed is free again when its lease ends."""
    return max(job.due_at, job.leased_until)


def next_job(jobs: Sequence[Job]) -> Job | None:
    return min(jobs, key=starts_at, default=None)


def leased(job: Job, now: float) -> Job:
    """The failure is booked beforehand, in case the job takes the process down."""
    retry_s = min(FIRST_RETRY_S * 2 ** min(job.failures, 20), LONGEST_RETRY_S)
    return replace(
        job,
        due_at=now + retry_s,
        leased_until=now + LEASE_S,
        failures=job.failures + 1,
        reason="running",
    )


def failed(leased_job: Job, cause: str) -> Job:
    return replace(leased_job, leased_until=0, reason=cause)


def to_be_continued(job: Job, wait: Wait, now: float) -> Job:
    """It goes to the back of the queue, so that projects take turns and hooks find gaps."""
    due_at = max(wait.until, now + PAUSE_S)
    return replace(job, due_at=due_at, leased_until=0, failures=0, reason=wait.reason)
