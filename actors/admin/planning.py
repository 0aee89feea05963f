"""What the admin does next in a project, or why it does nothing. This only reads."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field

from ...protocol.messages import Wait
from ...protocol.packets import Packet
from ...protocol.provider import Inquiry
from ...storage import packets, policies, switches
from ...storage.statements import Statement
from . import budget, stages
from .consents import Consent, Resources, consents_of
from .freezing import Frozen, freeze
from .instructions import inquiry_of

_LOOK_AGAIN_S = 60  # For what changes with no event: a program is installed, a switch is turned.


@dataclass
class Plan:
    statements: list[Statement] = field(default_factory=list[Statement])
    ended: list[Consent] = field(default_factory=list[Consent])
    ready: tuple[Consent, Packet] | None = None
    waits: list[Wait] = field(default_factory=list[Wait])

    def end(self, consent: Consent) -> None:
        self.ended.append(consent)
        self.statements += ending(consent)

    @property
    def wait(self) -> Wait | None:
        """None if there is no consent."""
        telling = [wait for wait in self.waits if wait != stages.NOTHING_NEW] or self.waits[:1]
        reasons = "; ".join(dict.fromkeys(wait.reason for wait in telling))
        return Wait(reasons, min(wait.until for wait in telling)) if telling else None


@dataclass
class Planner:
    db: sqlite3.Connection
    resources: Resources
    now: float

    def plan(self, project: int, is_urged: bool) -> Plan:
        """`is_urged` if a person has just asked for it, who need not wait after a failure."""
        plan = Plan()
        for consent in consents_of(self.db, project).values():
            if budget.is_used_up(self.db, consent, self.now):
                plan.end(consent)
                continue
            result, statements = self.next_packet(consent, everything=False)
            plan.statements += statements
            if result == stages.NOTHING_NEW and self._may_end(consent):
                plan.end(consent)
            elif isinstance(result, Wait):
                plan.waits.append(result)
            elif wait := self._obstacle(consent, inquiry_of(result, consent, 0), is_urged):
                plan.waits.append(wait)
            else:
                plan.ready = consent, result
                break
        return plan

    def next_packet(self, consent: Consent, everything: bool) -> Frozen:
        """`everything` takes the open cases whether or not a review is due."""
        for id_, name in packets.in_state(self.db, consent.project, "queued"):
            if name == consent.name:
                return Frozen(packets.get(self.db, consent.project, id_)[0])
        if everything or consent.history:
            cases = stages.open_cases(self.db, consent)
        else:
            quiet_s = self.resources.settings.admin_quiet_s
            cases, wait = stages.due(self.db, consent, quiet_s, self.now)
            if not cases:
                return Frozen(wait)
        return freeze(self.db, self.resources, consent, cases, self.now)

    def _may_end(self, consent: Consent) -> bool:
        """A review of history stays open for the retry of a call that failed."""
        failed = packets.in_state(self.db, consent.project, "failed")
        return bool(consent.history) and all(name != consent.name for _, name in failed)

    def _obstacle(self, consent: Consent, inquiry: Inquiry, is_urged: bool) -> Wait | None:
        if why := self.why_unavailable(consent, inquiry):
            return Wait(why, self.now + _LOOK_AGAIN_S)
        return self.wait_for_tokens(consent, inquiry) or (
            None if is_urged else budget.wait_after_failures(self.db, consent, self.now)
        )

    def why_unavailable(self, consent: Consent, inquiry: Inquiry) -> str:
        if switches.is_paused(self.db, consent.project):
            return "Hardwon is off in this project"
        provider = self.resources.providers[consent.reviewer.provider]
        return provider.why_unavailable(self.resources.access(consent.reviewer), inquiry.model)

    def wait_for_tokens(self, consent: Consent, inquiry: Inquiry) -> Wait | None:
        needed = budget.tokens_to_reserve(self.resources, consent, inquiry)
        cap = self.resources.settings.admin_daily_tokens
        return budget.wait_for_tokens(self.db, consent, needed, cap, self.now)


def ending(consent: Consent) -> Iterable[Statement]:
    yield from packets.thaw(consent.project, consent.name)
    yield policies.end_batch_review(consent.name)
