"""Where a skill stands, and what a person would do next."""

from difflib import unified_diff
from itertools import islice
from typing import Literal, NamedTuple

from ...protocol.errors import HardwonError
from ...protocol.memory import Body, Intent
from ...protocol.skills import (
    Candidate,
    Check,
    CheckName,
    Gate,
    Skill,
    are_enough,
    replaced_version,
)

Change = Literal["same", "removed", "added", "gap"]

DRIFTS = {
    "body": "its text has changed",
    "baseline": "the current version has changed",
    "intent": "its intent has changed",
    "settings": "the settings have changed",
    "test_cases": "its test cases have changed",
}
_CHANGES: dict[str, Change] = {" ": "same", "-": "removed", "+": "added", "@": "gap"}


class Step(NamedTuple):
    text: str
    command: str = ""


def candidate_of(skill: Skill) -> Candidate | None:
    """The one that was asked for by its id, or else the newest."""
    return skill.candidates[0] if skill.candidates else None


def verdict(candidate: Candidate) -> str:
    if not candidate.gate:
        return "not checked"
    return "void" if candidate.void else candidate.gate.verdict


def valid_pass(candidate: Candidate) -> Gate | None:
    return candidate.gate if verdict(candidate) == "passed" else None


def version_of(skill: Skill, number: int) -> Body:
    if not 1 <= number <= len(skill.versions):
        has = f"Its last is {len(skill.versions)}" if skill.versions else "It was never promoted"
        raise HardwonError(f"{skill.name} has no version {number}. {has}.")
    return skill.versions[number - 1]


def rollback_target(skill: Skill) -> int:
    if not (number := replaced_version(skill.versions)):
        raise HardwonError(
            f"The text of {skill.name} is its first. Name a version with --to, or revoke it."
        )
    return number


def to_review(gate: Gate) -> list[Check]:
    return [check for check in gate.checks if check.result == "review"]


def next_step(skill: Skill) -> Step:
    def step(text: str, verb: str, options: str = "") -> Step:
        return Step(text, f"hardwon skill {verb} {skill.name} {options}".strip())

    candidate = candidate_of(skill)
    if skill.is_busy or is_under_way(skill):
        return step("Wait for it, or cancel it", "cancel")
    if not (memory := candidate.memory if candidate else skill.current):
        return Step("Draft it", f"hardwon skill draft --name {skill.name} REQUEST")
    if memory.state != "active":
        return Step("See why no agent is shown it", f"hardwon show {memory.id}")
    if not candidate:
        own = (e for e in skill.episodes if (e.memory, e.version) == (memory.id, memory.revision))
        if (last := next(own, None)) and last.outcome == "failed":
            return step("Its last episode failed: repair it", "repair")
        return Step("Nothing to do")
    if valid_pass(candidate):
        return step("Promote it", "promote")
    if verdict(candidate) == "failed":
        if candidate.repair and candidate.repair.state == "stopped":
            return step(
                "Its repair stopped. Allow it more, or mend the cause and check it", "check"
            )
        if _has_failed(candidate, "dependencies"):  # No repair mends the environment.
            return step("Install what it runs, then check it", "check")
        return step("Repair it", "repair")
    if not are_enough(skill.test_cases):
        return step("Give it two test cases, one of them locked", "test", "--add FILE")
    if not are_enough([case for case in skill.test_cases if not case.waits]):
        return step("Review its proposed test cases", "test")
    if verdict(candidate) == "not run":
        return step("Mend what kept its gate from running, then check it", "check")
    return step("Check it", "check")


def _has_failed(candidate: Candidate, name: CheckName) -> bool:
    checks = candidate.gate.checks if candidate.gate else ()
    return any((check.name, check.result) == (name, "failed") for check in checks)


def is_under_way(skill: Skill) -> bool:
    """Also while it waits, as for tomorrow's budget."""
    return any(
        (each.gate and each.gate.verdict == "running")
        or (each.repair and each.repair.state == "running")
        for each in skill.candidates
    )


def intent_beside(body: Body) -> list[tuple[str, str]]:
    """The parts of its intent that its text does not say, each with a label."""
    intent, text = body.intent or Intent(), body.conclusion.lower()
    labelled = [
        ("Goal", intent.goal),
        *(("Rule", each) for each in intent.prohibitions),
        *(("Deliver", each) for each in intent.deliverables),
    ]
    return [(label, said) for label, said in labelled if said.lower() not in text]


def difference(old: Body, new: Body) -> list[tuple[Change, str]]:
    """Line by line, with some lines around each change."""
    lines = islice(unified_diff(_lines(old), _lines(new), lineterm=""), 3, None)  # Its heads.
    return [(_CHANGES[line[0]], "…" if line[0] == "@" else line[1:]) for line in lines]


def _lines(body: Body) -> list[str]:
    intent = body.intent or Intent()
    head = [
        f"description: {body.conditions}",
        *([f"goal: {intent.goal}"] if intent.goal else []),
        *(f"never: {each}" for each in intent.prohibitions),
        *(f"deliver: {each}" for each in intent.deliverables),
    ]
    return "\n".join([*head, "", body.conclusion]).splitlines()
