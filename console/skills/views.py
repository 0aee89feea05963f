"""Skills, their test cases and their episodes as lines for a person."""

from ...protocol import cards
from ...protocol.cards import inline, quoted
from ...protocol.memory import Body, Memory
from ...protocol.skill_filings import SkillFile
from ...protocol.skills import Candidate, Drafted, Episode, Skill, TestCase
from ...protocol.text import count, date, one_line
from .. import views
from ..colours import paint
from . import gate_views, progress
from .gate_views import marked

_NO_SKILLS = (
    "There is no skill here yet. Begin with one of these:",
    "  hardwon skill draft 'REQUEST'            from what you ask for",
    "  hardwon skill draft --conversation last  from what an agent just did",
    "  hardwon skill draft --file SKILL.md      from one that you wrote",
    "  hardwon skill mine                       from fixes and drafts that keep coming up",
)
_DRAFTED = {"new": "Drafted", "reused": "Reused", "revised": "Revised", "unclear": "Kept"}
_LISTED = 10


def listing(skills: list[Skill]) -> list[str]:
    lines = [line for skill in skills for line in (heading(skill), f"  {next_step(skill)}")]
    return lines or list(_NO_SKILLS)


def heading(skill: Skill) -> str:
    parts = [paint(skill.name, "bold")]
    if current := skill.current:
        state = "" if current.state == "active" else f", {marked(current.state)}"
        parts.append(f"version {current.revision}{state}")
    if candidate := progress.candidate_of(skill):
        others = f" (and {len(skill.candidates) - 1} more)" if len(skill.candidates) > 1 else ""
        gate = marked(progress.verdict(candidate))
        parts.append(f"candidate {paint(candidate.memory.id, 'cyan')}{others} · gate: {gate}")
    return " · ".join(parts)


def next_step(skill: Skill) -> str:
    step = progress.next_step(skill)
    now = f"Now: {inline(skill.waiting).rstrip('.')}. " if skill.waiting else ""
    return f"{now}{step.text}: `{step.command}`" if step.command else f"{now}{step.text}."


def text(body: Body) -> list[str]:
    labelled = [("Description", body.conditions), *progress.intent_beside(body)]
    head = [f"  {paint(f'{label}:', 'dim')} {inline(said)}" for label, said in labelled if said]
    return [*head, "", quoted(body.conclusion)]


def difference(old: Body, new: Body) -> list[str]:
    lines: list[str] = []
    for change, line in progress.difference(old, new):
        shown = quoted(line)[1:]
        match change:
            case "added":
                lines.append(paint(f"  +{shown}", "green"))
            case "removed":
                lines.append(paint(f"  -{shown}", "red"))
            case _:
                lines.append(f"   {shown}".rstrip())
    return lines or ["  Nothing differs."]


def proposed(skill: Skill, candidate: Candidate) -> list[str]:
    """Its text, or what it would change."""
    memory, current = candidate.memory, skill.current
    head = f"Candidate {memory.id}, revision {memory.revision}"
    if not current:
        return section(f"{head}:", text(memory.body))
    changes = difference(current.body, memory.body)
    return section(f"{head}, against version {current.revision}:", changes)


def section(head: str, lines: list[str]) -> list[str]:
    return ["", paint(head, "bold"), *lines] if lines else []


def in_full(skill: Skill) -> list[str]:
    lines = [heading(skill)]
    if current := skill.current:
        lines += section(f"Version {current.revision}, {current.id}:", text(current.body))
    if candidate := progress.candidate_of(skill):
        lines += proposed(skill, candidate)
        lines += ["", audience(candidate.memory)]
        if candidate.note:
            lines.append(inline(candidate.note))
        sources = list(map(views.source_line, candidate.sources[:_LISTED]))
        lines += section(f"{count(len(candidate.sources), 'source')}:", sources)
        lines += gate_views.gate(candidate) + gate_views.repair(candidate)
    others = [f"  {c.memory.id}  {marked(progress.verdict(c))}" for c in skill.candidates[1:]]
    lines += section("Other candidates:", others)
    lines += section("Test cases:", test_cases(skill))
    lines += section("Episodes:", list(map(_episode_line, skill.episodes[:_LISTED])))
    lines += section("Files:", files(skill.files))
    return [*lines, "", next_step(skill)]


def audience(memory: Memory) -> str:
    if memory.tier == "skill":
        return "It is promoted already."
    if not (owner := memory.body.owner):
        return "No agent is shown it until it is promoted."
    return f"Only the {'conversation' if ':' in owner else 'task'} {owner} gets it, as a card."


def drafted(draft: Drafted) -> str:
    memory = draft.memory
    what = f"{paint(memory.body.title, 'bold')} ({memory.id}, revision {memory.revision})"
    changes = f": {inline('; '.join(draft.changes))}" if draft.changes else "."
    return f"{_DRAFTED[draft.result]} {what}{changes}"


def test_cases(skill: Skill) -> list[str]:
    return [line for case in skill.test_cases for line in _test_case(case)]


def _test_case(case: TestCase) -> list[str]:
    exercise, start = case.exercise, case.exercise.start
    marks = [f"by {case.by}"]
    if case.locked:
        marks.append("locked")
    if case.waits:
        marks.append(paint(f"waits for you: {inline(case.waits)}", "yellow"))
    labelled = [
        ("prompt", exercise.prompt),
        ("folder", f"{start.folder} at {start.commit[:12]}" if start.commit else start.folder),
        *(("check", part) for part in exercise.check),
        ("protect", ", ".join(exercise.protect)),
    ]
    details = [f"    {label:<7}  {inline(said)}" for label, said in labelled if said]
    return [f"  {inline(case.name)} · {' · '.join(marks)}", *details]


def files(written: list[SkillFile]) -> list[str]:
    return [f"  {file.path}  {_state_of(file)}" for file in written]


def _state_of(file: SkillFile) -> str:
    if file.trouble:
        return paint(f"left as it is. {inline(file.trouble)}", "yellow")
    return f"version {file.version}" if file.version else "removed"


def _episode_line(episode: Episode) -> str:
    version = f"{'draft' if episode.is_draft else 'version'} {episode.version}"
    request = inline(one_line(episode.request, 60))
    return f"  {episode.id}  {date(episode.at)}  {version}  {marked(episode.outcome)}  {request}"


def episode(episode: Episode) -> list[str]:
    what = f"{'draft' if episode.is_draft else 'version'} {episode.version}"
    place = ", ".join(filter(None, [episode.conversation, episode.task]))
    trace = [
        line
        for event in episode.trace
        for line in (f"{date(event.at)}  {event.outcome}", quoted(cards.event_text(event)))
    ]
    return [
        f"{paint(episode.id, 'cyan')} · {episode.skill}, {what} · {marked(episode.outcome)}",
        f"{date(episode.at)} in {place}",
        *section("Request:", [quoted(episode.request)] if episode.request else []),
        *section("Trace:", trace or ["  Nothing was run or edited."]),
    ]
