"""`skill check`, `skill repair` and `skill cancel`."""

import time
from argparse import Namespace
from typing import NoReturn

from ...protocol.cards import inline
from ...protocol.errors import HardwonError
from ...protocol.skill_requests import Allowance, CancelSkill
from ...protocol.skills import Candidate, Skill
from ..client import Client
from ..output import report, say
from ..skills import gate_views, progress, requests, views

_POLL_S = 0.2


def follow(args: Namespace, client: Client, name: str, skill: Skill) -> Skill:
    """Until nothing more is done for it for now."""
    said = ""
    while skill.is_busy:
        if skill.waiting not in ("", said):
            now = inline(skill.waiting).rstrip(".")
            hint = "" if said else " It goes on if you press Ctrl-C."
            say(args, f"{now[:1].upper()}{now[1:]}…{hint}")
            said = skill.waiting
        time.sleep(_POLL_S)
        skill = requests.show(client, name)
    return skill


def check(args: Namespace, client: Client) -> None:
    skill = follow(args, client, args.skill, requests.check(client, args.skill, args.unsandboxed))
    candidate = _candidate(args, skill)
    report(
        args, skill, views.heading(skill), *gate_views.gate(candidate), "", views.next_step(skill)
    )
    if not progress.valid_pass(candidate):
        raise HardwonError(no_pass(skill, candidate))


def no_pass(skill: Skill, candidate: Candidate) -> str:
    gate, again = candidate.gate, f"Run `hardwon skill check {skill.name}`."
    if not gate:
        return f"{skill.name} has not been checked. {again}"
    if candidate.void:
        return f"The gate of {skill.name} is void: {gate_views.drifts(candidate)}. {again}"
    match gate.verdict:
        case "running":
            return _waits("gate", skill)
        case "cancelled":
            return f"The gate of {skill.name} was cancelled. {again}"
        case _:
            ending = "failed" if gate.verdict == "failed" else "was not run"
            causes = (
                ": ".join([each.name, *each.findings[:1]]).rstrip(".")
                for each in gate.checks
                if each.result == gate.verdict
            )
            return f"The gate of {skill.name} {ending} ({'; '.join(causes)})."


def repair(args: Namespace, client: Client) -> None:
    given = {name: getattr(args, name) for name in Allowance.__struct_fields__}
    allowance = {name: number for name, number in given.items() if number is not None}
    before = requests.show(client, args.skill)
    begun = requests.repair(client, args.skill, args.unsandboxed, args.episode or "", allowance)
    skill = follow(args, client, args.skill, begun)
    candidate = _candidate(args, skill)
    earlier = (c.memory for c in before.candidates if c.memory.id == candidate.memory.id)
    old, new = next(earlier, before.current), candidate.memory.body
    changes = views.difference(old.body, new) if old and progress.difference(old.body, new) else []
    report(
        args,
        skill,
        views.heading(skill),
        *gate_views.repair(candidate),
        *views.section("What it changed:", changes),
        *gate_views.gate(candidate),
        *("", views.next_step(skill)),
    )
    last = candidate.repair
    if last and last.state == "running":
        raise HardwonError(_waits("repair", skill))
    if not last or last.state != "repaired":
        raise HardwonError(f"{skill.name} was not repaired. {last.diagnosis if last else ''}")


def cancel(args: Namespace, client: Client) -> None:
    skill = client.about_project(CancelSkill(name=args.skill), Skill)
    report(args, skill, f"Nothing runs for {skill.name} any more.", views.next_step(skill))


def _waits(what: str, skill: Skill) -> str:
    why = skill.waiting.rstrip(".")
    return f"The {what} of {skill.name} has not ended: {why}. It goes on when it can."


def _candidate(args: Namespace, skill: Skill) -> Candidate:
    return progress.candidate_of(skill) or _gone(args, skill)


def _gone(args: Namespace, skill: Skill) -> NoReturn:
    report(args, skill)
    raise HardwonError(f"{skill.name} has no candidate any more. See `hardwon skill`.")
