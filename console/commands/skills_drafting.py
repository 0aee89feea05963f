"""`skill draft` and `skill mine`."""

from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from ...protocol.cards import inline
from ...protocol.errors import HardwonError
from ...protocol.memory import Intent
from ...protocol.skill_requests import DraftSkill, MineSkills
from ...protocol.skills import Drafted, Mined, Skill
from ...protocol.text import count
from ..asking import can_ask, chosen
from ..client import Client
from ..output import report, say, write
from ..skills import requests, views
from .skills_trials import follow

_NOTHING_MINED = (
    "Nothing new recurs in three independent tasks, so no skill is proposed.",
    "Only fixed errors and work done with a draft or a skill are mined. For other work:",
    "  hardwon skill draft --conversation last",
)


def draft(args: Namespace, client: Client) -> None:
    request = _request(args)
    if request.conversation:
        client.settle()
    drafted = client.about_project(request, Drafted)
    if drafted.result == "unclear" and can_ask(args):
        write(f"{drafted.memory.body.title} exists already. This may differ:")
        write(*(f"  {inline(change)}" for change in drafted.changes))
        if answer := chosen("Is what you want the same, or changed?", ("same", "changed")):
            drafted = client.about_project(replace(request, answer=answer), Drafted)
    if drafted.result == "unclear":
        report(args, drafted)
        raise HardwonError(
            f"It is unclear whether this changes {drafted.memory.body.title}: "
            f"{'; '.join(drafted.changes).rstrip('.')}. Add --same to keep the draft, "
            "or --changed to revise it."
        )
    drafted, skill, notes = _as_written(args, client, drafted)
    lines = [views.drafted(drafted), *views.text(drafted.memory.body), "", *notes]
    report(args, drafted, *lines, views.audience(drafted.memory), views.next_step(skill))


def _request(args: Namespace) -> DraftSkill:
    request = DraftSkill(
        request=" ".join(args.words).strip(),
        conversation=(args.conversation or "").strip(),
        name=args.name or "",
        stated=Intent(
            goal=args.goal or "",
            prohibitions=tuple(args.never or ()),
            deliverables=tuple(args.deliver or ()),
        ),
        answer="same" if args.same else "changed" if args.changed else None,
        without_model=args.no_model,
    )
    if args.file:
        from ..skills.written import read_skill  # Here, because nothing else needs YAML.

        body, dropped = read_skill(Path(args.file), request.name)
        if dropped:
            say(args, f"Left out of its front matter: {', '.join(dropped)}.")
        return replace(request, written=body, file=Path(args.file).name)
    if not (request.request or request.conversation or request.stated != Intent()):
        args.usage_error("`draft` needs a REQUEST, --conversation or --file")
    return request


def mine(args: Namespace, client: Client) -> None:
    client.settle()
    mined = client.about_project(MineSkills(without_model=args.no_model), Mined)
    written = [_as_written(args, client, proposal) for proposal in mined.proposals]
    lines = [
        f"Looked at {count(mined.occasions, 'episode or recovery', 'episodes and recoveries')}."
    ]
    for proposal, skill, notes in written:
        details = [inline(proposal.memory.body.conditions), *notes, views.next_step(skill)]
        lines += [views.drafted(proposal), *(f"  {line}" for line in details)]
    if not written:
        lines += _NOTHING_MINED
    if mined.test_cases:
        lines.append(f"Proposed {count(mined.test_cases, 'test case')}.")
    if written:
        lines.append("To read one: `hardwon skill show NAME`")
    report(args, replace(mined, proposals=[each[0] for each in written]), *lines)


def _as_written(
    args: Namespace, client: Client, drafted: Drafted
) -> tuple[Drafted, Skill, list[str]]:
    """Once a model has had its turn. The last is what became of that."""
    id_ = drafted.memory.id
    skill = follow(args, client, id_, requests.show(client, id_))
    for candidate in skill.candidates:
        if candidate.memory.id == id_:
            notes = [inline(candidate.note)] if candidate.note else []
            return replace(drafted, memory=candidate.memory), skill, notes
    return drafted, skill, []
