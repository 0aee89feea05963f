"""What a person's commands to the admin come to. This only reads."""

from collections.abc import Sequence
from typing import NamedTuple, assert_never

from msgspec.structs import replace

from ...protocol.admin import (
    DisableAdmin,
    EnableAdmin,
    Policy,
    Preview,
    RetryAdmin,
    ReviewBatch,
    Reviewer,
    RunAdmin,
)
from ...protocol.errors import HardwonError
from ...protocol.messages import Wait
from ...protocol.packets import Packet
from ...storage import batches, packets, policies
from ...storage.statements import Statement
from . import stages
from .budget import tokens_to_reserve
from .consents import Consent, consents_of
from .freezing import Frozen
from .instructions import inquiry_of
from .planning import Planner, ending

Order = EnableAdmin | DisableAdmin | RunAdmin | RetryAdmin | ReviewBatch

_PREVIEWED_S = 86_400


class Outcome(NamedTuple):
    statements: Sequence[Statement]
    previews: Sequence[Preview] = ()


def work_out(planner: Planner, project: int, order: Order) -> Outcome:
    db = planner.db
    policy, consents = policies.of(db, project), consents_of(db, project)
    match order:
        case EnableAdmin():
            new = Policy(reviewers=policy.reviewers | order.reviewers, terms=order.terms)
            thawing = (each for name in consents for each in packets.thaw(project, name))
            return Outcome([policies.save(project, new), *thawing])
        case DisableAdmin():
            ended = [c for name, c in consents.items() if name in order.hosts or not order.hosts]
            kept = {h: r for h, r in policy.reviewers.items() if consents[h] not in ended}
            endings = (statement for consent in ended for statement in ending(consent))
            return Outcome([policies.save(project, replace(policy, reviewers=kept)), *endings])
        case RunAdmin() if order.dry_run:
            return _previews(planner, [*consents.values()] or _if_it_were_on(planner, project))
        case RunAdmin():
            if not consents:
                raise HardwonError("The admin is off here. See `hardwon admin enable --help`.")
            return Outcome(_run(planner, [*consents.values()]))
        case RetryAdmin():
            return Outcome(_retry(planner, project, order))
        case ReviewBatch():
            review = order.review
            if batches.get(db, project, review.batch).state == "running":
                raise HardwonError(f"{review.batch} is still being read. Review it after that.")
            if order.dry_run:
                return _previews(planner, [Consent.for_batch(project, review, policy)])
            saving = policies.save_batch_review(project, review)
            return Outcome([*packets.thaw(project, review.batch), saving])
        case _:
            assert_never(order)


def _if_it_were_on(planner: Planner, project: int) -> list[Consent]:
    """So that a person can see what would be sent before allowing any of it."""
    since, terms = planner.now - _PREVIEWED_S, policies.of(planner.db, project).terms
    cases = packets.unreviewed(planner.db, project, "", since)
    hosts = dict.fromkeys(filter(None, (case.conversation.partition(":")[0] for case in cases)))
    return [
        Consent(project, host, Reviewer(provider=host, since=since), terms, {host: since})
        for host in hosts
    ]


def _next_packets(planner: Planner, consents: list[Consent]) -> list[Frozen]:
    found = [planner.next_packet(consent, everything=True) for consent in consents]
    waits = [each.result for each in found if isinstance(each.result, Wait)]
    blocked = [wait for wait in waits if wait.until and wait != stages.NOTHING_NEW]
    if blocked and len(waits) == len(found):
        raise HardwonError(f"Nothing can be sent: {blocked[0].reason}. See `hardwon admin --help`.")
    return found


def _run(planner: Planner, consents: list[Consent]) -> list[Statement]:
    statements: list[Statement] = []
    for consent, frozen in zip(consents, _next_packets(planner, consents), strict=True):
        # All that is open follows, also behind a packet that was queued already.
        rest = [case.id for case in stages.open_cases(planner.db, consent)]
        statements += [
            *frozen.statements,
            packets.set_rest(consent.project, consent.name, rest),
        ]
    return statements


def _previews(planner: Planner, consents: list[Consent]) -> Outcome:
    previews: list[Preview] = []
    for consent, frozen in zip(consents, _next_packets(planner, consents), strict=True):
        if isinstance(packet := frozen.result, Packet):
            inquiry = inquiry_of(packet, consent, 0)
            preview = Preview(
                provider=consent.reviewer.provider,
                model=packet.model,
                instructions=inquiry.instructions,
                packet=inquiry.packet,
                schema=inquiry.schema,
                reserved=tokens_to_reserve(planner.resources, consent, inquiry),
                cases_left=len(packet.rest),
            )
            previews.append(preview)
    return Outcome([], previews)


def _retry(planner: Planner, project: int, order: RetryAdmin) -> list[Statement]:
    db = planner.db
    failed = [id_ for id_, _ in packets.in_state(db, project, "failed")]
    statements: list[Statement] = []
    for id_ in [order.packet] if order.packet else failed:
        packet, state, reply = packets.get(db, project, id_)
        if state in ("queued", "calling", "answered"):
            continue  # The request has come twice.
        if order.saved and not reply:
            raise HardwonError(f"{id_} has no saved reply. Without `--saved` it is sent again.")
        if not order.saved and state == "reviewed":
            raise HardwonError(f"{id_} was reviewed, and its evidence is not paid for twice.")
        if order.saved or packet.consent in consents_of(db, project):
            statements.append(packets.move(id_, "answered" if order.saved else "queued"))
        elif order.packet or not consents_of(db, project):
            raise HardwonError(f"{id_} is for {packet.consent}, whose review is not on.")
    return statements
