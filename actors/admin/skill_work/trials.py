"""What a person's order to check or to repair comes to. This only reads."""

import os
from collections.abc import Sequence

import msgspec
from msgspec.structs import asdict, replace

from ....protocol.errors import HardwonError
from ....protocol.memory import Memory, Source
from ....protocol.skill_filings import FileSkill
from ....protocol.skill_jobs import Gating, Repairing, RunSite
from ....protocol.skill_requests import Allowance, RepairSkill, Trial
from ....protocol.skills import Episode, Repair
from ....storage import skill_jobs
from ....storage.statements import Statement
from ...skills import episodes
from . import behaviour, blame, gating, repairing
from .context import NO_PROVIDER, model_of
from .drift import baseline_of, binding_of, counted_cases, drifted, in_words
from .views import Viewer

_EPISODES = 20


def _site(viewer: Viewer, order: Trial) -> RunSite:
    checkout = viewer.asker.place.checkout
    return RunSite(
        request_id=order.request_id,
        checkout=checkout,
        path=order.path,
        unsandboxed=order.unsandboxed,
    )


def _is_under_way(viewer: Viewer, candidate: Memory, order: Trial) -> bool:
    """Or has this very request been carried out?"""
    jobs = (skill_jobs.last(viewer.db, kind, candidate.id) for kind in (Gating, Repairing))
    return any(job and (job.is_open or job.site.request_id == order.request_id) for job in jobs)


def check(viewer: Viewer, order: Trial) -> Sequence[Statement]:
    candidate = viewer.candidate(order.name)
    if _is_under_way(viewer, candidate, order):
        return []
    site = _site(viewer, order)
    return gating.opening(gating.begun(viewer.db, viewer.context, viewer.project, candidate, site))


def failed_episode(viewer: Viewer, order: RepairSkill) -> Episode | None:
    """None if it is a gate that is to be repaired."""
    db, project = viewer.db, viewer.project
    name, candidates = viewer.resolve(order.name)
    no_provider = "" if model_of(db, project) else NO_PROVIDER
    if why := no_provider or gating.why_no_sandbox(viewer.context, order.unsandboxed):
        raise HardwonError(f"Nothing can be repaired: {why}.")
    if order.episode:
        if (episode := viewer.episode(order.episode)).skill != name:
            raise HardwonError(f"{episode.id} is an episode of {episode.skill}, and not of {name}.")
        return episode
    gate = skill_jobs.last(db, Gating, candidates[0].id) if candidates else None
    if gate and (gate.test_cases or gate.gate.verdict == "failed"):
        return None
    subject = [*candidates[:1], *filter(None, [baseline_of(db, project, name)])]
    versions = {each.id: each.revision for each in subject}
    found = episodes.of_memories(db, project, list(versions), _EPISODES)
    for episode in (each for each in found if each.version == versions[each.memory]):
        if episode.outcome == "failed":
            return episode
    raise HardwonError(f"{name} has no failed gate or episode. Run `hardwon skill check {name}`.")


def copy(viewer: Viewer, order: RepairSkill, episode: Episode) -> FileSkill | None:
    """A copy of the current version, if there is no candidate to patch."""
    whose, why = blame.of_episode(episode)
    if whose != "skill":
        raise HardwonError(f"Nothing is patched: {episode.id} is put down to “{whose}” ({why}).")
    if viewer.locks.hides(episode):
        raise HardwonError(f"A locked test case is from {episode.id}, so no repair may see it.")
    name, candidates = viewer.resolve(order.name)
    if why := behaviour.why_too_few(counted_cases(viewer.db, viewer.project, name)):
        raise HardwonError(f"No patch could pass the gate, since {why}.")
    if candidates or not (current := baseline_of(viewer.db, viewer.project, name)):
        return None
    label = f"version {current.revision}, which failed in {episode.id}"
    source = Source(label=label, evidence="reported", at=viewer.context.now())
    return FileSkill(
        project=viewer.project, body=current.body, origin=current.origin, sources=[source]
    )


def repair(viewer: Viewer, order: RepairSkill, episode: Episode | None) -> Sequence[Statement]:
    db, candidate = viewer.db, viewer.candidate(order.name)
    if _is_under_way(viewer, candidate, order):
        return []
    binding = binding_of(db, viewer.context, viewer.project, candidate)
    last = skill_jobs.last(db, Repairing, candidate.id)
    # To ask or to check again is no way to a fresh ledger. A change of what is tested is.
    if last and last.binding == binding:
        is_another = episode and episode.id != last.episode
        if not (is_another and last.repair.state == "repaired"):
            return _resumed(viewer, order, candidate, last, episode)
    id_, gate = f"f_{os.urandom(6).hex()}", None if episode else _failed_gate(viewer, candidate)
    new = Repair(id=id_, at=viewer.context.now(), candidate=candidate.id, allowance=Allowance())
    job = Repairing(
        id=id_,
        project=viewer.project,
        candidate=candidate.id,
        revision=candidate.revision,
        repair=replace(new, allowance=_allowance(order, new)),
        site=_site(viewer, order),
        binding=binding,
        gate=gate.id if gate else "",
        episode=episode.id if episode else "",
        tried=(repairing.hash_of_text(candidate.body.conclusion),),
        failures=(repairing.failure_of(db, gate),) if gate else (),
    )
    return [skill_jobs.save(job)]


def _resumed(
    viewer: Viewer, order: RepairSkill, candidate: Memory, last: Repairing, episode: Episode | None
) -> Sequence[Statement]:
    job = replace(
        last,
        is_open=True,
        phase="judging",
        revision=candidate.revision,  # Its text may have been changed, and changed back.
        repair=replace(last.repair, state="running", allowance=_allowance(order, last.repair)),
        site=_site(viewer, order),
    )
    if episode and order.episode and episode.id != last.episode:
        return [skill_jobs.save(replace(job, gate="", episode=episode.id))]
    gate = skill_jobs.last(viewer.db, Gating, candidate.id)
    if gate and gate.gate.binding == job.binding:
        if gate.gate.verdict == "failed":
            return [skill_jobs.save(replace(job, gate=gate.id))]
        if gate.gate.verdict == "passed" and (job.gate or not episode):
            raise HardwonError(f"{candidate.id} has passed its gate, and needs no repair.")
    if not job.gate:  # An episode failed, and nothing is patched yet.
        return [skill_jobs.save(job)]
    # Its gate was cut off.
    gate = gating.begun(viewer.db, viewer.context, viewer.project, candidate, job.site)
    job = replace(job, phase="gating", gate=gate.id)
    return [*gating.opening(replace(gate, repair=job.id)), skill_jobs.save(job)]


def _failed_gate(viewer: Viewer, candidate: Memory) -> Gating:
    job, again = skill_jobs.last(viewer.db, Gating, candidate.id), "Run `hardwon skill check`."
    assert job
    if drifts := drifted(
        job.gate.binding, binding_of(viewer.db, viewer.context, viewer.project, candidate)
    ):
        raise HardwonError(f"Its last gate says nothing now, since {in_words(drifts)}. {again}")
    if job.gate.verdict != "failed":
        raise HardwonError(f"There is no failure to repair: its last gate is {job.gate.verdict}.")
    return job


def _allowance(order: RepairSkill, repair: Repair) -> Allowance:
    try:
        return msgspec.convert(asdict(repair.allowance) | order.allowance, Allowance)
    except msgspec.ValidationError as error:
        raise HardwonError(f"That is no allowance: {error}.") from None
