"""Adding, accepting and removing test cases, so that the locked ones stay apart from the rest."""

import sqlite3
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ....protocol.errors import HardwonError
from ....protocol.skill_requests import EditTestCases
from ....protocol.skills import MOST_CASES, TestCase
from ....protocol.spelling import none_of
from ....storage import test_cases
from ....storage.statements import Statement
from ...privacy.redactor import Redactor
from ...skills import starts
from ...skills.locks import why_not_apart
from .views import Viewer


def edited(viewer: Viewer, edit: EditTestCases) -> list[Statement]:
    db, project, (skill, _) = viewer.db, viewer.project, viewer.resolve(edit.name)
    redactor, ignored = (
        viewer.context.caller.redactor,
        viewer.context.resources.settings.ignore_paths,
    )
    before = {case.name: case for case in test_cases.of_skill(db, project, skill)}
    for name in edit.accept:
        if name not in before:
            raise HardwonError(f"Test case {none_of(name, before)}")
    gone = [case for case in test_cases.removed(db, project) if case.skill == skill]
    for name in edit.remove:
        if name not in before and all(case.name != name for case in gone):
            raise HardwonError(f"Test case {none_of(name, before)}")
    added = [_checked(fields, skill, redactor) for fields in edit.add]
    for start in {case.exercise.start for case in added}:
        starts.hash_of(start, ignored)  # It says now what is wrong with a folder.
    added = [c for c in added if c.name not in before or replace(before[c.name], seen=False) != c]
    accepted = [replace(before[name], waits="") for name in edit.accept if name not in edit.remove]
    leaving = {*edit.remove, *(case.name for case in added)} & before.keys()
    if len(before) - len(leaving) + len(added) > MOST_CASES:
        raise HardwonError(f"A skill has at most {MOST_CASES} test cases. Remove some.")
    others = [
        case
        for case in test_cases.standing(db, project)
        if case.skill != skill or case.name not in leaving
    ]
    past = [*test_cases.removed(db, project), *(before[name] for name in leaving)]
    for at, case in enumerate(added):
        if why := why_not_admitted(case, [*others, *added[:at]], past):
            raise HardwonError(f"Nothing was changed: {why}.")
    return [
        test_cases.remove(project, (before[name] for name in leaving)),
        test_cases.save(project, [*(c for c in accepted if c.name not in leaving), *added]),
    ]


def admitted(project: int, proposed: Sequence[TestCase], db: sqlite3.Connection) -> list[TestCase]:
    """Of those that traces gave. One that a person has removed does not come back."""
    standing, past = test_cases.standing(db, project), test_cases.removed(db, project)
    new: list[TestCase] = []
    for case in sorted(proposed, key=lambda case: not case.locked):
        theirs = [each for each in (*standing, *new) if each.skill == case.skill]
        is_known = any(
            (each.skill, each.name) == (case.skill, case.name) for each in (*theirs, *past)
        )
        if not (
            is_known or len(theirs) >= MOST_CASES or why_not_admitted(case, [*standing, *new], past)
        ):
            new.append(case)
    return new


def why_not_admitted(case: TestCase, standing: Sequence[TestCase], past: Sequence[TestCase]) -> str:
    """An open case that has run, or that a text was drawn from, stays known once it is removed."""
    known = (each for each in past if case.locked and (each.seen or each.lineage))
    for other in (*standing, *known):
        if other.locked != case.locked:
            locked, visible = (case, other) if case.locked else (other, case)
            if why := why_not_apart(locked, visible):
                has_run = " that has run already" if visible.seen else ""
                return (
                    f"{locked.name} is locked, {visible.name} is an open case{has_run}, and {why}"
                )
    return ""


def _checked(fields: dict[str, object], skill: str, redactor: Redactor) -> TestCase:
    try:
        case = msgspec.convert(fields, TestCase)
    except msgspec.ValidationError as error:
        raise HardwonError(f"That is no test case: {error}.") from None
    texts = [case.exercise.prompt, *case.exercise.check]
    if len(texts) < 2 or not all(text.strip() for text in texts):
        raise HardwonError(f"Test case {case.name} needs a prompt and a check.")
    if redactor.redact(*texts) != texts:
        raise HardwonError(f"Test case {case.name} seems to hold a secret, and is not stored.")
    return TestCase(
        skill=skill, name=case.name, exercise=case.exercise, by="person", locked=case.locked
    )
