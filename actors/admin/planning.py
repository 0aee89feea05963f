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
from .commissions import Commission, Resources, commissions_of
from .freezing import Frozen, freeze
from .instructions import inquiry_of

_LOOK_AGAIN_S = 60  # For what changes with no event: a program is installed, a switch is turned.


@dataclass
class Plan:
    statements: list[Statement] = field(default_factory=list[Statement])
    ended: list[Commission] = field(default_factory=list[Commission])
    ready: tuple[Commission, Packet] | None = None
    waits: list[Wait] = field(default_factory=list[Wait])

    def end(self, commission: Commission) -> None:
        self.ended.append(commission)
        self.statements += ending(commission)

    @property
    def wait(self) -> Wait | None:
        """None if there is no commission."""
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
        for commission in commissions_of(self.db, project).values():
            if budget.is_used_up(self.db, commission, self.now):
                plan.end(commission)
                continue
            result, statements = self.next_packet(commission, everything=False)
            plan.statements += statements
            if result == stages.NOTHING_NEW and self._may_end(commission):
                plan.end(commission)
            elif isinstance(result, Wait):
                plan.waits.append(result)
            elif wait := self._obstacle(commission, inquiry_of(result, commission, 0), is_urged):
                plan.waits.append(wait)
            else:
                plan.ready = commission, result
                break
        return plan

    def next_packet(self, commission: Commission, everything: bool) -> Frozen:
        """`everything` takes the open cases whether or not a review is due."""
        for id_, name in packets.in_state(self.db, commission.project, "queued"):
            if name == commission.name:
                return Frozen(packets.get(self.db, commission.project, id_)[0])
        if everything or commission.history:
            cases = stages.open_cases(self.db, commission)
        else:
            quiet_s = self.resources.settings.admin_quiet_s
            cases, wait = stages.due(self.db, commission, quiet_s, self.now)
            if not cases:
                return Frozen(wait)
        return freeze(self.db, self.resources, commission, cases, self.now)

    def _may_end(self, commission: Commission) -> bool:
        """A review of history stays open for the retry of a call that failed."""
        failed = packets.in_state(self.db, commission.project, "failed")
        return bool(commission.history) and all(name != commission.name for _, name in failed)

    def _obstacle(self, commission: Commission, inquiry: Inquiry, is_urged: bool) -> Wait | None:
        if why := self.why_unavailable(commission, inquiry):
            return Wait(why, self.now + _LOOK_AGAIN_S)
        return self.wait_for_tokens(commission, inquiry) or (
            None if is_urged else budget.wait_after_failures(self.db, commission, self.now)
        )

    def why_unavailable(self, commission: Commission, inquiry: Inquiry) -> str:
        if switches.read(self.db, "paused", commission.project) != "off":
            return "Hardwon is off in this project"
        provider = self.resources.providers[commission.reviewer.provider]
        return provider.why_unavailable(self.resources.access(commission.reviewer), inquiry.model)

    def wait_for_tokens(self, commission: Commission, inquiry: Inquiry) -> Wait | None:
        needed = budget.tokens_to_reserve(self.resources, commission, inquiry)
        cap = self.resources.settings.admin_daily_tokens
        return budget.wait_for_tokens(self.db, commission, needed, cap, self.now)


def ending(commission: Commission) -> Iterable[Statement]:
    yield from packets.thaw(commission.project, commission.name)
    yield policies.end_batch_review(commission.name)
