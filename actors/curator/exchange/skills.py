"""A person's word on a shared skill: install a teammate's, or put their own text back."""

from functools import partial

from msgspec.structs import replace

from ....protocol.errors import HardwonError
from ....protocol.exchange import InstallSkill
from ....protocol.governance import Proposal
from ....protocol.memory import Source
from ....protocol.text import digest
from ....storage import curation, history, memories, skills
from ....storage import skill_files as files
from ....storage.statements import Statement
from ..context import Plan, RequestContext
from .storing import put


def restore_own_skill(
    context: RequestContext, proposal: Proposal, request_id: str
) -> list[Statement]:
    """It has passed its gate here before."""
    old = memories.as_stored(context.db, proposal.request.id)
    if old.state != "active" or old.revision != proposal.request.revision:
        raise HardwonError(f"{old.id} was changed meanwhile. See `hardwon show {old.id}`.")
    body = memories.bodies(context.db, old.id)[proposal.restores - 1]
    new = replace(old, body=body, revision=old.revision + 1, hold=None)
    source = Source(label=f"version {new.revision}", evidence="reported", at=context.now)
    decision = context.decision(new, "revised", f"As proposed in {proposal.id}.")
    return [*put(context, old, new, [], source), history.append(decision, request_id, "")]


def install(context: RequestContext, request: InstallSkill) -> Plan:
    skill = memories.get(context.db, context.project, request.id)
    name, request_id = skill.body.title, digest(request.id, str(request.revision), "installed")
    answer = partial(history.receipt, request_id=request_id)
    if skill.tier != "skill" or skill.state != "active" or skill.revision != request.revision:
        raise HardwonError(f"{skill.id} was changed meanwhile. Look at it again.")
    rival = skills.current(context.db, context.project, name)
    if rival and rival.id != skill.id and rival.state in ("active", "disputed"):
        raise HardwonError(
            f"This project has another skill named {name}. "
            f"Let that give way first: `hardwon supersede {rival.id} --by {skill.id}`."
        )
    statements = [
        curation.save(replace(skill, hold=None)),
        files.add(context.project, skill.id, request.checkout, request.folders, name),
    ]
    if not history.receipt(context.db, request_id):
        statements.append(history.append(context.decision(skill, "approved", ""), request_id, ""))
    return Plan(statements, answer)
