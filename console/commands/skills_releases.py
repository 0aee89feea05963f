"""`skill promote` and `skill rollback`."""

from argparse import Namespace

from ...protocol.errors import HardwonError, for_people_only
from ...protocol.skills import Skill
from ..asking import confirmed, require_yes
from ..client import Client
from ..output import report, say
from ..skills import gate_views, progress, requests, views
from .skills_trials import no_pass


def promote(args: Namespace, client: Client) -> None:
    for_people_only(client.by, "promote a skill")
    skill = requests.show(client, args.skill)
    if not (candidate := progress.candidate_of(skill)):
        raise HardwonError(f"{skill.name} has no candidate to promote. Draft or repair it first.")
    if not (gate := progress.valid_pass(candidate)):
        raise HardwonError(f"Nothing was promoted. {no_pass(skill, candidate)}")
    files = [f"  {file}" for file in requests.files_to_write(client, skill.name)]
    say(
        args,
        views.heading(skill),
        *views.proposed(skill, candidate),
        *gate_views.gate(candidate),
        *views.section("To be written:", files),
        "",
    )
    asked = " and ".join(check.name for check in progress.to_review(gate))
    question = f"The gate asks you to review its {asked}. Do you accept that?"
    if asked and not (args.accept_review or (not args.yes and confirmed(args, question))):
        findings = "; ".join(f for check in progress.to_review(gate) for f in check.findings)
        raise HardwonError(
            f"Nothing was promoted. The gate asks you to review its {asked} "
            f"({findings.rstrip('.')}). To accept that, add --accept-review."
        )
    require_yes(
        args,
        "Promote it, so that this project's agents follow it?",
        "Nothing was promoted. To go ahead, add --yes.",
    )
    _report(args, requests.promote(client, candidate.memory.id, gate.id, reviewed=bool(asked)))


def roll_back(args: Namespace, client: Client) -> None:
    for_people_only(client.by, "roll back a skill")
    skill = requests.show(client, args.skill)
    if not (current := skill.current):
        raise HardwonError(f"{skill.name} was never promoted, so it has no version to go back to.")
    to = progress.rollback_target(skill) if args.to is None else args.to
    changes = views.difference(current.body, progress.version_of(skill, to))
    say(
        args, f"From version {current.revision} of {skill.name} back to version {to}:", *changes, ""
    )
    require_yes(args, f"Make that version {current.revision + 1}?")
    _report(args, requests.roll_back(client, skill.name, current.revision, to, args.reason or ""))


def _report(args: Namespace, skill: Skill) -> None:
    now = f"version {skill.current.revision} ({skill.current.id})" if skill.current else "gone"
    report(args, skill, f"{skill.name} is now {now}.", *views.files(skill.files))
