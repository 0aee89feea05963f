"""Each tool's answer, within its budget."""

import time

from ...protocol import cards
from ...protocol.errors import HardwonError
from ...protocol.memory import Memory, Tier
from ...protocol.messages import (
    Consult,
    Dossier,
    GetHandoff,
    GetStatus,
    Handoff,
    Search,
    Status,
)
from ...protocol.text import date, one_line
from . import drafts, reports, reviews
from .pages import READ_BUDGET, SEARCH_BUDGET, WORK_BUDGET, Supervisor, as_id, page
from .tools import (
    CandidateArguments,
    FeedbackArguments,
    HintArguments,
    ListArguments,
    PacketArguments,
    ProposalArguments,
    ReadArguments,
    SearchArguments,
    TaskArguments,
    UseArguments,
)

_KNOWLEDGE: tuple[Tier, ...] = ("recovery", "knowledge", "skill")


def answer(tool: str, arguments: object, supervisor: Supervisor, host: str) -> str:
    is_work = tool.startswith("work_")
    match arguments:
        case SearchArguments():
            tiers: tuple[Tier, ...] = ("work",) if is_work else _KNOWLEDGE
            search = Search(
                query=arguments.query, limit=arguments.limit, tiers=tiers, file=arguments.file
            )
            return _results(
                supervisor.about_project(search, list[Memory]),
                WORK_BUDGET if is_work else SEARCH_BUDGET,
            )
        case ReadArguments():
            consult = Consult(id=as_id(arguments.id), hinted=tool == "candidate_reference_read")
            return _page(supervisor.about_project(consult, Dossier), arguments)
        case TaskArguments() if arguments.skill:
            return drafts.draft_skill(arguments, supervisor)
        case TaskArguments():
            return reports.update_task(arguments, supervisor)
        case FeedbackArguments() | HintArguments():
            return reports.give_feedback(arguments, supervisor)
        case UseArguments():
            return reports.declare_use(arguments, supervisor)
        case ListArguments() if tool == "problem_list":
            return reviews.list_cases(arguments, supervisor)
        case ListArguments():
            return reviews.list_decisions(arguments, supervisor)
        case PacketArguments():
            return reviews.packet(arguments, supervisor)
        case CandidateArguments():
            return reviews.submit(arguments, supervisor)
        case ProposalArguments():
            return reviews.propose(arguments, supervisor)
        case _ if tool == "session_context":
            return _handoff(supervisor.about_project(GetHandoff(), Handoff))
        case _:
            return _status(supervisor.about_project(GetStatus(), Status), host)


def _index(memory: Memory) -> str:
    lines = [cards.headline(memory, time.time()), *cards.warnings(memory)]
    if memory.tier == "candidate":
        lines.append("Unpublished: no person has confirmed it.")
    if memory.hold:
        lines.append(f"Never offered by itself ({memory.hold}): do not repeat it unchecked.")
    return "\n".join([*lines, cards.quoted(cards.title_of(memory.body))])


def _results(found: list[Memory], budget: int) -> str:
    text = cards.FRAME
    for memory in found:
        if len(longer := f"{text}\n{_index(memory)}") > budget:
            break
        text = longer
    return text if found else "Nothing in this project's memory matches."


def _page(dossier: Dossier, arguments: ReadArguments) -> str:
    memory = dossier.memory
    if arguments.revision not in (0, memory.revision):
        raise HardwonError(
            f"{memory.id} is now at revision {memory.revision}. Read it from the start."
        )
    match arguments.part:
        case "index":
            text = ""
        case "body":
            text = cards.content(memory.body)
        case "evidence":
            sources = (
                f"{date(s.at)} {s.evidence if s.worked else 'did not work'} {s.host or s.label}"
                for s in dossier.sources
            )
            text = cards.quoted(*sources, *(f"{e.outcome}: {e.gist}" for e in dossier.events))
    budget = WORK_BUDGET if memory.tier == "work" else READ_BUDGET
    return page(f"{cards.FRAME}\n{_index(memory)}", text, arguments.offset, memory.revision, budget)


def _handoff(handoff: Handoff) -> str:
    failing = [
        f"{one_line(command, 100)}: {one_line(fault, 150)}"
        for command, fault in handoff.failing.items()
    ]
    parts = {
        "Goal:": [one_line(handoff.goal, 400)],
        "Focus:": [one_line(handoff.focus, 300)] if handoff.focus != handoff.goal else [],
        "The user's constraints:": handoff.constraints[-5:],
        "Files changed:": [one_line(", ".join(handoff.files), 400)],
        "Still fails:": failing[-3:],
    }
    text = "\n".join(
        f"{name}\n{cards.quoted(*lines)}" for name, lines in parts.items() if any(lines)
    )
    text = f"{cards.task_card(handoff.task)}\n{text}".strip() if handoff.task else text
    return text or "Nothing has been asked or done in this conversation yet."


def _status(status: Status, host: str) -> str:
    hooks = "arrive" if status.conversation else "have not been seen, or the host gave no id for it"
    hooks = "are switched off here" if status.is_off else hooks
    lines = [
        f"Project: {cards.inline(status.root)}",
        f"Host: {host or 'unknown'}",
        f"This conversation's hooks {hooks}.",
        f"Memories: {status.memories}; work records: {status.work_records}.",
    ]
    if status.archived:
        lines.append(f"Absorbed sections and commits: {status.archived}.")
    return "\n".join(lines)
