"""What each of the curator's requests is worked out from, and what it comes to."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass

from ...protocol.events import Place
from ...protocol.governance import Decision
from ...protocol.memory import EVERYWHERE, Author, Memory
from ...storage.statements import Statement
from ..privacy.redactor import Redactor


@dataclass(frozen=True)
class RequestContext:
    """Who asks, where and when. Nothing else writes memories until its plan is committed."""

    db: sqlite3.Connection
    redactor: Redactor
    place: Place
    by: Author
    conversation: str
    now: float

    @property
    def project(self) -> int:
        return self.place.project

    def home_of(self, memory: Memory) -> int:
        return EVERYWHERE if memory.scope == "everywhere" else self.project

    def decision(self, memory: Memory, action: str, reason: str) -> Decision:
        """`memory` is as the decision leaves it."""
        return Decision(
            id=memory.id,
            revision=memory.revision,
            state=memory.state,
            at=self.now,
            by=self.by,
            conversation=self.conversation,
            action=action,
            reason=reason,
        )

    def clean(self, *texts: str) -> list[str]:
        return self.redactor.clean(*texts)


@dataclass(frozen=True)
class Plan:
    statements: list[Statement]
    answer: Callable[[sqlite3.Connection], object]  # Once they are committed.
