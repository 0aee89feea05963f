"""The index job. Words are indexed at once; this makes finding them fast, and adds meaning."""

from ...protocol.messages import Embed, Job, MergeIndex
from ..runtime.reference import Reference


async def index_slice(
    job: Job, curator: Reference, encoder: Reference | None, limit_s: float
) -> bool:
    if await curator.ask(MergeIndex(), bool, limit_s / 2):
        return True
    return encoder is not None and await encoder.ask(Embed(project=job.project), bool, limit_s / 2)
