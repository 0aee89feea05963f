"""Memories, cases and decisions as lines for a person."""

import time

from ..protocol import cards
from ..protocol.cases import Case, CaseFile, Entry
from ..protocol.events import Event
from ..protocol.governance import Decision, Proposal
from ..protocol.memory import UNREPEATABLE, Memory, Source
from ..protocol.messages import Dossier
from ..protocol.text import count, date
from .colours import paint

_LISTED = 10


def memory_line(memory: Memory) -> str:
    tier = paint(f"{memory.tier:<9}", "dim")
    stale = paint("(stale) ", "yellow") if memory.stale else ""
    whose = paint(f"  (teammate {memory.teammate.name})", "dim") if memory.teammate else ""
    return f"{_id(memory.id)}  {tier}  {stale}{cards.title_of(memory.body)}{whose}"


def _id(id_: str) -> str:
    return paint(id_, "cyan")


def in_full(memory: Memory) -> str:
    lines = [cards.card(memory, time.time()).replace(memory.id, _id(memory.id), 1)]
    approve = f"until you run `hardwon review approve {memory.id}`"
    if memory.state != "active":
        lines.append(f"It is {memory.state}, and no agent is shown it.")
    elif memory.tier == "skill" and memory.hold:
        lines.append(f"It is not in use until you run `hardwon team install {memory.id}`.")
    elif memory.body.kind == "skill":
        lines.append(f"`hardwon skill show {memory.id}` has its gate and its test cases.")
    elif memory.hold in UNREPEATABLE:
        lines.append(f"Found by search only: it is made of {memory.hold}.")
    elif memory.hold:
        lines.append(f"It {memory.hold}, so it is found by search only {approve}.")
    elif memory.tier == "candidate":
        lines.append(f"No person has confirmed it, so it is found by search only {approve}.")
    return "\n".join([lines[0], *(paint(warning, "yellow") for warning in lines[1:])])


def dossier(dossier: Dossier) -> list[str]:
    memory, sources = dossier.memory, dossier.sources
    state = f"State: {memory.state}, revision {memory.revision}"
    state += f", until {date(memory.expires_at)}" if memory.expires_at else ""
    state += ", shared with the team" if memory.scope == "team" else ""
    shown = (
        f"Shown in {count(dossier.shown, 'conversation')}; {dossier.used} said that they used it"
    )
    error = "" if memory.body.fix else memory.body.error
    sections = {
        "For this error:": [cards.quoted(error)] if error else [],
        "Disputed:": dispute(memory, dossier.dispute) if memory.state == "disputed" else [],
        "Proposed:": [*map(proposal, dossier.proposals), *map(_event, dossier.proposed_on)],
        f"{count(len(sources), 'source')}:": list(map(source_line, sources[:_LISTED])),
        "What it last rested on:": list(map(_event, dossier.events)),
        **{f"Revision {n}:": [cards.content(body)] for n, body in enumerate(dossier.revisions, 1)},
        "History:": list(map(_decision, dossier.history)),
    }
    lines = [in_full(memory), "", state, *([shown] if dossier.shown else [])]
    for head, body in sections.items():
        lines += ["", paint(head, "bold"), *body] if body else []
    return lines


def dispute(memory: Memory, file: CaseFile | None) -> list[str]:
    entries = file.entries[file.case.settled :] if file else []
    settle = f"Settle it with `hardwon edit`, `revoke` or `dismiss` {memory.id}."
    evidence = f" Evidence: `hardwon cases {file.case.id}`." if file and file.events else ""
    return [*map(_entry, entries[-_LISTED:]), settle + evidence]


def proposal(proposal: Proposal) -> str:
    request = proposal.request
    changes = {name: getattr(request.changes, name) for name in request.changes.__struct_fields__}
    new = (f"New {name}: {text}" for name, text in changes.items() if text is not None)
    head = f"{_id(proposal.id)} · {request.action} {request.id}, revision {request.revision}"
    return f"{head} · by {proposal.by}\n{cards.quoted(f'Because: {request.reason}', *new)}"


def case_line(case: Case) -> str:
    return f"{_id(case.id)}  {case.kind:<14}  {date(case.at)}  {case.title}"


def case_file(file: CaseFile) -> list[str]:
    case = file.case
    state = f"Revision {case.revision}, {'open' if case.revision > case.settled else 'dealt with'}"
    said = (_entry(entry) for entry in file.entries if entry.text)
    return [case_line(case), state, *said, *map(_event, file.events)]


def _entry(entry: Entry) -> str:
    return f"  {date(entry.at)}  {entry.by}: {cards.inline(entry.text)}"


def _event(event: Event) -> str:
    return f"  {date(event.at)}  {event.outcome:<9}  {event.gist}"


def source_line(source: Source) -> str:
    verdict = source.evidence if source.worked else "did not work"
    return f"  {date(source.at)}  {verdict}  {source.conversation or source.label}"


def _decision(decision: Decision) -> str:
    reason = f": {cards.inline(decision.reason)}" if decision.reason else ""
    return f"  {date(decision.at)}  {decision.action} ({decision.by}){reason}"
