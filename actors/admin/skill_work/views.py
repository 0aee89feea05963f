"""Skills as their reader may see them: no other task's draft, and nothing of a locked test case."""

import sqlite3
from dataclasses import dataclass
from functools import cached_property

from msgspec import json
from msgspec.structs import replace

from ....protocol.errors import HardwonError
from ....protocol.memory import Memory
from ....protocol.messages import Routed
from ....protocol.runs import Exercise, Run
from ....protocol.skill_jobs import Gating, Repairing, Writing
from ....protocol.skills import Candidate, Comparison, Episode, Repair, Skill, TestCase
from ....protocol.spelling import did_you_mean
from ....storage import ids, ledger, memories, skill_files, skill_jobs, skills, test_cases
from ... import binding as tasks
from ...skills import episodes
from ...skills.locks import Locks
from . import gating
from .context import Context, locks_of
from .drift import binding_of, drifted

_EPISODES, _MOST_NAMED = 10, 5
_LOCKED = "(locked)"


@dataclass
class Viewer:
    db: sqlite3.Connection
    context: Context
    asker: Routed

    @property
    def project(self) -> int:
        return self.asker.place.project

    @cached_property
    def locks(self) -> Locks:
        return locks_of(self.db, self.project)

    @cached_property
    def candidates(self) -> list[Memory]:
        found = skills.candidates(self.db, self.project)
        return [each for each in found if tasks.may_read(self.db, self.asker, each)]

    @cached_property
    def promoted(self) -> dict[str, Memory]:
        return {each.body.title: each for each in reversed(skills.promoted(self.db, self.project))}

    @property
    def names(self) -> list[str]:
        return sorted({*self.promoted, *(each.body.title for each in self.candidates)})

    def resolve(self, given: str) -> tuple[str, list[Memory]]:
        """The name, and its candidates. One that was given by its id comes first."""
        name, first = given.strip().lower(), ""
        if name.startswith("m_"):
            found = ids.beginning_with(self.db, self.project, [name], 2)
            if len(found) != 1:
                raise HardwonError(
                    f"{'Several ids begin' if found else 'No id begins'} with {name}."
                )
            memory = memories.get(self.db, self.project, first := next(iter(found)))
            if memory.body.kind != "skill" or not tasks.may_read(self.db, self.asker, memory):
                raise HardwonError(f"{first} is no skill here. See `hardwon skill list`.")
            name = memory.body.title
        if name not in self.names:
            guess = did_you_mean(name, self.names)
            raise HardwonError(f"There is no skill {name!r} here.{guess} See `hardwon skill list`.")
        named = [each for each in self.candidates if each.body.title == name]
        return name, sorted(named, key=lambda each: (each.id != first, each.state != "active"))

    def candidate(self, given: str) -> Memory:
        name, found = self.resolve(given)
        if not found:
            raise HardwonError(
                f"{name} has no candidate. Draft one: `hardwon skill draft --name {name} ...`."
            )
        if found[0].state != "active":
            raise HardwonError(
                f"{found[0].id} is {found[0].state}. See `hardwon show {found[0].id}`."
            )
        rivals = [each for each in found if each.state == "active"]
        # Else an agent's later draft of that name would be taken for the person's own.
        if rivals[1:] and given.strip().lower() == name:
            whose = ", ".join(f"{each.id} ({each.origin})" for each in rivals[:_MOST_NAMED])
            raise HardwonError(f"{name} has {len(rivals)} candidates. Give one's id: {whose}.")
        return found[0]

    def listed(self) -> list[Skill]:
        return [self._brief(name, with_locked=False) for name in self.names]

    def skill(self, given: str, with_locked: bool = False) -> Skill:
        skill = self._brief(given, with_locked)
        shown = [each.id for each in skills.named(self.db, self.project, skill.name)]
        found = episodes.of_memories(self.db, self.project, shown, _EPISODES)
        return replace(
            skill,
            versions=memories.bodies(self.db, skill.current.id) if skill.current else [],
            episodes=[replace(each, trace=[]) for each in found if not self._hides(each)],
        )

    def episode(self, id_: str) -> Episode:
        if self._hides(episode := episodes.get(self.db, self.project, id_)):
            raise HardwonError(f"{id_} is for a person to read: it is private, or locked.")
        return episode

    def _hides(self, episode: Episode) -> bool:
        if self.asker.by == "person":
            return False
        memory = memories.get(self.db, self.project, episode.memory)
        return self.locks.hides(episode) or not tasks.may_read(self.db, self.asker, memory)

    def _brief(self, given: str, with_locked: bool) -> Skill:
        name, candidates = self.resolve(given)
        current, cases = self.promoted.get(name), test_cases.of_skill(self.db, self.project, name)
        return Skill(
            name=name,
            current=current,
            versions=[],
            candidates=[self._candidate(each, with_locked) for each in candidates],
            test_cases=cases if with_locked else list(map(self._test_case, cases)),
            episodes=[],
            files=skill_files.of_memory(self.db, current.id) if current else [],
        )

    def _candidate(self, memory: Memory, with_locked: bool) -> Candidate:
        db, gate, void = self.db, None, list[str]()
        repairing = skill_jobs.last(db, Repairing, memory.id)
        if job := skill_jobs.last(db, Gating, memory.id):
            runs = gating.comparisons(db, job)
            gate = replace(job.gate, comparisons=runs if with_locked else [*map(self._runs, runs)])
            if not (job.is_open or (repairing and repairing.is_open)):
                void = drifted(gate.binding, binding_of(db, self.context, self.project, memory))
        writing = skill_jobs.last(db, Writing, memory.id)
        return Candidate(
            memory=memory,
            gate=gate,
            void=void,
            repair=repairing and self._repair(repairing.repair),
            sources=memories.sources(db, memory),
            note=writing.note if writing and writing.revision == memory.revision else "",
        )

    def _repair(self, repair: Repair) -> Repair:
        # A diagnosis quotes an open run.
        diagnosis = _LOCKED if self._leaks(repair.diagnosis) else repair.diagnosis
        return replace(repair, diagnosis=diagnosis, tokens=ledger.spent_on(self.db, repair.id))

    def _leaks(self, text: str) -> bool:
        """An open run may have come across a locked test case in its starting folder."""
        return self.asker.by != "person" and self.locks.leak_in(text)

    def _for_people(self, text: str) -> str:
        """An agent may be the one who drafts, and even a name tells much."""
        return text if self.asker.by == "person" or not text else _LOCKED

    def _test_case(self, case: TestCase) -> TestCase:
        if not case.locked:
            return case
        blank = Exercise(prompt="", check=())
        name, waits = self._for_people(case.name), self._for_people(case.waits)
        return replace(case, name=name, waits=waits, exercise=blank, lineage=())

    def _runs(self, each: Comparison) -> Comparison:
        def outline(run: Run | None) -> Run | None:
            return run and Run(id=run.id, sandbox=run.sandbox, result=run.result, tokens=run.tokens)

        if not (each.locked or self._leaks(json.encode(each).decode())):
            return each
        name = self._for_people(each.test_case) if each.locked else each.test_case
        return replace(
            each, test_case=name, candidate=outline(each.candidate), baseline=outline(each.baseline)
        )
