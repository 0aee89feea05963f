"""`skill`, and those of its verbs that only read or list."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from msgspec import to_builtins

from ...protocol.skill_requests import EditTestCases, ListSkills, ShowEpisode
from ...protocol.skills import Episode, Skill
from ...protocol.text import count
from ..client import Client, conversation_of_shell
from ..grammar.arguments import check_options
from ..grammar.skills import VERBS
from ..output import report
from ..skills import progress, requests, views
from . import skills_drafting, skills_releases, skills_trials

_WITHOUT_NAME = ("list", "mine")


def skill(args: Namespace) -> None:
    _check_usage(args)
    verbs = {
        "list": _list,
        "show": _show,
        "draft": skills_drafting.draft,
        "mine": skills_drafting.mine,
        "test": _test,
        "check": skills_trials.check,
        "repair": skills_trials.repair,
        "cancel": skills_trials.cancel,
        "promote": skills_releases.promote,
        "rollback": skills_releases.roll_back,
    }
    args.skill = " ".join(args.words).strip().lower()
    verbs[args.verb](args, replace(Client.here(), conversation=conversation_of_shell()))


def _check_usage(args: Namespace) -> None:
    check_options(args, VERBS)
    if args.verb == "draft":
        return
    if len(args.words) > (args.verb not in _WITHOUT_NAME):
        args.usage_error("too many words")
    if args.verb not in _WITHOUT_NAME and not "".join(args.words).strip():
        args.usage_error(f"`{args.verb}` needs the NAME of a skill")


def _list(args: Namespace, client: Client) -> None:
    skills = client.about_project(ListSkills(), list[Skill])
    report(args, {"skills": skills}, *views.listing(skills))


def _show(args: Namespace, client: Client) -> None:
    if args.skill.startswith("e_"):
        if args.locked or args.version is not None:
            args.usage_error("an episode has no --version and no --locked")
        episode = client.about_project(ShowEpisode(id=args.skill), Episode)
        report(args, episode, *views.episode(episode))
        return
    skill = requests.show(client, args.skill, args.locked)
    if args.version is None:
        report(args, skill, *views.in_full(skill))
    else:
        body = progress.version_of(skill, args.version)
        report(args, skill, f"{skill.name}, version {args.version}:", *views.text(body))


def _test(args: Namespace, client: Client) -> None:
    skill = requests.show(client, args.skill)
    said: list[str] = []
    if args.add or args.accept or args.remove:
        from ..skills.case_files import read_cases  # Here, because only this verb reads TOML.

        added = read_cases(Path(args.add), skill.name) if args.add else []
        request = EditTestCases(
            name=args.skill,
            add=to_builtins(added),
            accept=args.accept or [],
            remove=args.remove or [],
        )
        skill = client.about_project(request, Skill)
        done = {"Added": request.add, "Accepted": request.accept, "Removed": request.remove}
        said = [f"{verb} {count(len(each), 'test case')}." for verb, each in done.items() if each]
    cases = views.test_cases(skill) or [f"{skill.name} has no test case."]
    if any(case.waits for case in skill.test_cases):
        cases.append("One that waits counts after --accept CASE; --remove CASE drops it.")
    if any(case.waits and case.locked for case in skill.test_cases):
        cases.append(f"Read a locked one first: `hardwon skill show {skill.name} --locked`.")
    report(args, skill, *said, *cases, views.next_step(skill))
