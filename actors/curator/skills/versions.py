"""The next version of a skill: a candidate that is promoted, or an earlier version again."""

from msgspec.structs import replace

from ....protocol.errors import HardwonError
from ....protocol.memory import Draft, Source
from ....protocol.skill_filings import ReleaseSkill
from ....protocol.text import digest
from ....storage import bans, cases, curation, history, memories, skill_files, skills
from .. import admission
from ..context import Plan, RequestContext


def release(context: RequestContext, order: ReleaseSkill) -> Plan:
    db, project = context.db, context.project
    if receipt := history.receipt(db, order.request_id):
        return Plan([], lambda db: memories.get(db, project, receipt.id))
    given = memories.get(db, project, order.id)
    body = replace(memories.bodies(db, given.id)[order.revision - 1], owner="")
    skill = skills.current(db, project, body.title)
    is_promotion = given.tier == "candidate"
    has_moved = is_promotion and (given.state, given.revision) != ("active", order.revision)
    if has_moved or order.baseline != (skill.revision if skill else 0):
        raise HardwonError(f"{body.title} was changed meanwhile. Look at it again.")
    if skill and skill.state == "revoked":
        raise HardwonError(
            f"{body.title} is revoked. Restore {skill.id} first, or use another name."
        )
    admission.check_is_not_barred(db, project, body)

    new = replace(skill or given, id=skill.id if skill else curation.new_id(), tier="skill")
    new = replace(new, state="active", revision=order.baseline + 1, expires_at=None)
    fingerprint = digest(new.id)
    evidence = "tool_success" if is_promotion else "reported"
    own = Source(
        label=f"version {new.revision}: {order.request_id}", evidence=evidence, at=context.now
    )
    sources = [own, *(memories.sources(db, given) if is_promotion else ())]
    if skill:
        banned = admission.bans_of(new, [*memories.bodies(db, skill.id), body], fingerprint)
        statements = [
            curation.save(new),
            *curation.revise(project, skill, body, fingerprint, (), context.now),
            *bans.replace(project, skill.id, banned),
            cases.settle_disputes(skill.id),
        ]
    else:
        draft = Draft(
            fingerprint=fingerprint,
            tier="skill",
            origin=given.origin,
            body=body,
            fault=None,
            source=own,
        )
        statements = curation.add(project, [draft], ids=[new.id])
    action = "promoted" if is_promotion else f"rolled back to version {order.revision}"
    (reason,) = context.clean(order.reason)
    statements += [
        curation.add_sources(project, [(fingerprint, source) for source in sources]),
        history.append(context.decision(new, action, reason), order.request_id, ""),
        skill_files.add(project, new.id, order.checkout, order.folders, body.title),
    ]
    if is_promotion:
        done = replace(given, state="superseded")
        decision = context.decision(
            done, f"superseded by {new.id}", f"It is version {new.revision}."
        )
        statements += [curation.save(done), history.append(decision, order.request_id, "")]
    return Plan(statements, lambda db: memories.get(db, project, new.id))
