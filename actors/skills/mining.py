"""Proposes a skill for each kind of work that has recurred in independent tasks."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ...protocol.events import Place
from ...protocol.memory import Body, Intent, Source
from ...protocol.skills import Episode, TestCase
from ...storage import memories, skills
from .assembly import assemble
from .episodes import source_of
from .expectations import Expectations
from .grouping import grouped, independent
from .holdout import Split, Written, split
from .likeness import begins_with_a_verb, terms
from .locks import Locks
from .names import name_for
from .occasions import MOST_OCCASIONS, Occasion, occasions
from .patterns import GAP, common

LEAST_TASKS = 3
_MOST_PROPOSALS = 25
_WITHDRAWN = ("revoked", "rejected")


class Proposal(NamedTuple):
    body: Body
    sources: list[Source]
    episodes: list[Episode]  # Those that drafting may see.
    test_cases: list[TestCase]


def mine(db: sqlite3.Connection, place: Place, locks: Locks) -> tuple[list[Proposal], int]:
    """The best first, and how many occasions were looked at."""
    promoted = {memory.body.title: memory for memory in skills.promoted(db, place.project)}
    known = [*promoted.values(), *skills.ever_drafted(db, place.project, MOST_OCCASIONS)]
    found = occasions(db, place.project, [m for m in known if m.state not in _WITHDRAWN])
    counted = [(len(independent(group)), group) for group in grouped(found)]
    counted.sort(key=lambda pair: (-pair[0], -sum(len(each.steps) for each in pair[1])))
    groups = [group for tasks, group in counted if tasks >= LEAST_TASKS][:_MOST_PROPOSALS]

    taken = {memory.body.title for memory in known}
    shared = [(each.body, memories.sources(db, each)) for each in known if not each.body.owner]
    # An agent's draft is for its task. A person's is for the gate, which such a lock would fail.
    drafts = [each for each in known if each.body.owner and each.origin == "person"]
    lasting = [*shared, *((each.body, memories.sources(db, each)) for each in drafts)]
    written = Written(
        texts=[f"{body.conditions}\n{body.conclusion}" for body, _ in lasting],
        conversations={source.conversation for _, sources in lasting for source in sources},
    )
    expectations = Expectations(db, place)
    named: list[tuple[str, list[Occasion], Split]] = []
    for name, group in _earlier_names(groups, shared):
        if name in promoted and promoted[name].state in _WITHDRAWN:
            continue
        parts = split(group, locks, expectations, written)
        if parts.visible:
            name = name or name_for(_intent(parts.visible), taken)
            taken.add(name)
            named.append((name, group, parts))
            if parts.locked:  # A conversation that is held out for one skill is held out for all.
                locks = Locks([*locks.cases, *_cases(name, parts)])

    proposals: list[Proposal] = []
    for name, group, first in named:
        parts = split(group, locks, expectations, None)._replace(locked=first.locked)
        if parts.visible:
            seen = [occasion.episode for occasion in parts.visible]
            own = promoted[name].body.intent if name in promoted else None
            body = assemble(name, own or _intent(parts.visible), [each.trace for each in seen])
            sources = list({source.label: source for source in map(source_of, seen)}.values())
            proposals.append(Proposal(body, sources, seen, _cases(name, parts)))
    return proposals, len(found)


def _cases(name: str, parts: Split) -> list[TestCase]:
    return [replace(case, skill=name) for case in (*parts.open, *filter(None, [parts.locked]))]


def _earlier_names(
    groups: Sequence[list[Occasion]], shared: Sequence[tuple[Body, list[Source]]]
) -> list[tuple[str, list[Occasion]]]:
    """Each group with the name of its skill or of its last proposal, or with none yet.

    Of the groups that could have one name, only the best is kept.
    """
    cited: dict[str, list[str]] = {}
    for body, sources in shared:
        for source in sources:
            cited.setdefault(source.label, []).append(body.title)
    given = {group[0].skill: group for group in reversed(groups) if group[0].skill}
    named: list[tuple[str, list[Occasion]]] = []
    for group in groups:
        votes = Counter(name for each in group for name in cited.get(each.label, ()))
        name = group[0].skill or next((name for name, _ in votes.most_common(1)), "")
        if not name or given.setdefault(name, group) is group:
            named.append((name, group))
    return named


def _intent(seen: Sequence[Occasion]) -> Intent:
    """What they have in common."""
    if all(each.fault for each in seen):
        return Intent(goal=f"Fix “{common([each.fault for each in seen])}”")
    intents = [each.intent for each in seen if each.intent.goal]
    goals = [intent.goal for intent in intents] or [""]
    goal = common(goals)
    if len(terms(goal.replace(GAP, " "))) < 2:  # They are worded too differently to share a frame.
        goal = min(goals, key=lambda each: (not begins_with_a_verb(each), len(each)))

    def usual(lists: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
        said = Counter(terms(text) for texts in lists for text in texts)
        first = {terms(text): text for texts in reversed(lists) for text in texts}
        return tuple(first[key] for key, times in said.items() if 2 * times > len(lists))

    return Intent(
        goal=goal,
        prohibitions=usual([intent.prohibitions for intent in intents]),
        deliverables=usual([intent.deliverables for intent in intents]),
    )
