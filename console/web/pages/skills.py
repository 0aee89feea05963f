"""Skills: the list, one skill with its gate, one episode, and what a person does about them."""

from ....protocol.errors import HardwonError
from ....protocol.governance import Govern
from ....protocol.memory import Intent
from ....protocol.skill_requests import (
    CancelSkill,
    DraftSkill,
    EditTestCases,
    ListSkills,
    MineSkills,
    ShowEpisode,
)
from ....protocol.skills import Drafted, Episode, Mined, Skill
from ...skills import progress, requests
from ..visit import Done, View, Visit
from .memory import decide

_COMPARED = 10  # Versions.


def listing(visit: Visit) -> View:
    skills = visit.ask(ListSkills(), list[Skill])
    return View("skills.html", {"skills": skills, "progress": progress})


def detail(visit: Visit) -> View:
    skill = requests.show(visit.client, visit.id)
    candidate = progress.candidate_of(skill)
    is_ready = candidate and progress.valid_pass(candidate)
    return View(
        "skill.html",
        {
            "skill": skill,
            "candidate": candidate,
            "progress": progress,
            "versions": list(enumerate(skill.versions, 1))[::-1][:_COMPARED],
            "to_write": requests.files_to_write(visit.client, skill.name) if is_ready else [],
        },
    )


def episode(visit: Visit) -> View:
    return View("episode.html", {"episode": visit.ask(ShowEpisode(id=visit.id), Episode)})


def propose(visit: Visit) -> Done:
    match visit.form.get("action"):
        case "draft":
            return _draft(visit)
        case "mine":
            visit.client.settle()
            mined = visit.ask(MineSkills(without_model="model" not in visit.form), Mined)
            said = visit.say(
                "Episodes and recoveries: %(occasions)s. Skills proposed: %(skills)s. "
                "Test cases proposed: %(cases)s.",
                occasions=mined.occasions,
                skills=len(mined.proposals),
                cases=mined.test_cases,
            )
            return Done([said])
        case _:
            raise HardwonError(visit.say("There is no such action."))


def _draft(visit: Visit) -> Done:
    form, say = visit.form, visit.say

    def lines(name: str) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, form.get(name, "").splitlines())))

    answer = form.get("answer")
    request = DraftSkill(
        request=form.get("request", "").strip(),
        conversation="last" if "last" in form else "",
        name=form.get("name", "").strip().lower(),
        stated=Intent(prohibitions=lines("never"), deliverables=lines("deliver")),
        answer=answer if answer in ("same", "changed") else None,
        without_model="model" not in form,
    )
    if request.conversation:
        visit.client.settle()
    elif not request.request:
        raise HardwonError(say("Say what the skill is to do, or draft it from a conversation."))
    drafted = visit.ask(request, Drafted)
    name = drafted.memory.body.title
    if drafted.result == "unclear":
        raise HardwonError(
            say(
                "It is unclear whether this changes %(name)s: %(changes)s. Choose below whether "
                "it is the same or changed.",
                name=name,
                changes="; ".join(drafted.changes).rstrip("."),
            )
        )
    said = {
        "new": say("It is drafted."),
        "reused": say("It was drafted before, and stays as it is."),
        "revised": say("The draft is revised."),
    }
    return Done([said[drafted.result], *drafted.changes], f"/skills/{name}")


def act(visit: Visit) -> Done:
    client, form, say = visit.client, visit.form, visit.say
    # The candidate that the page showed, though a newer one may have come since.
    name, unsandboxed = form.get("candidate") or visit.id, "unsandboxed" in form
    match form.get("action"):
        case "check":
            requests.check(client, name, unsandboxed)
            return Done([say("The check has begun.")])
        case "repair":
            requests.repair(client, name, unsandboxed, episode="", allowance={})
            return Done([say("The repair has begun.")])
        case "cancel":
            visit.ask(CancelSkill(name=name), Skill)
            return Done([say("Nothing runs for it any more.")])
        case "accept":
            visit.ask(EditTestCases(name=name, accept=form.getlist("case")), Skill)
            return Done([say("The test case counts from now on.")])
        case "remove":
            visit.ask(EditTestCases(name=name, remove=form.getlist("case")), Skill)
            return Done([say("The test case is removed.")])
        case "promote":
            if "sure" not in form:
                raise HardwonError(say("Tick the box to promote it."))
            gate, reviewed = form.get("gate", ""), "reviewed" in form
            return _released(visit, requests.promote(client, name, gate, reviewed))
        case "rollback":
            version, to = visit.number("version"), visit.number("to")
            reason = form.get("reason", "")
            return _released(visit, requests.roll_back(client, visit.id, version, to, reason))
        case "revoke":
            id_, reason = form.get("memory", ""), form.get("reason", "")
            revision = visit.number("revision")
            govern = Govern(id=id_, action="revoke", reason=reason, revision=revision)
            return Done(decide(visit, govern), "/skills")
        case _:
            raise HardwonError(say("There is no such action."))


def _released(visit: Visit, skill: Skill) -> Done:
    said = visit.say("%(name)s is now version %(n)s.", name=skill.name, n=len(skill.versions))
    return Done([said], f"/skills/{skill.name}")
