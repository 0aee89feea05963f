"""One way, from the outbox to a bank of Hindsight. Each change has one attempt in a sync."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from msgspec import Struct
from msgspec.structs import replace

from ...protocol.errors import HardwonError
from ...protocol.exchange import Booking, Copy, MakeDue, SetTarget, Target
from ...protocol.hindsight import (
    MOST_ATTEMPTS,
    NOT_DELETED,
    NOT_STORED,
    Document,
    Failure,
    NotTaken,
    Unanswered,
)
from ...protocol.text import count
from ...storage import hindsight, outbox
from ...storage.outbox import Due
from . import hindsight_bank
from .hindsight_documents import MARK, belongs, document_of
from .session import Session

if TYPE_CHECKING:
    from ...bridges.hindsight import Bank

SEE_STATUS = "`hardwon hindsight status` says why."
HOW_TO_RESUME = "Resume with `hardwon hindsight sync --retry`."
_CHECK_EVERY = 100  # Changes. The settings may be altered during a long sync.
_MOST_IN_A_ROW = 3  # Then it is the server that fails, and the rest keep their attempts.


class Outcome(Struct):
    sent: int = 0
    deleted: int = 0
    unchanged: int = 0  # The bank was found to be as it should.


def sync(session: Session, also: Literal["check", "empty"] | None = None) -> Outcome:
    """`check`: the settings, even if nothing is due. `empty`: the bank of a target that is off."""
    with session.syncing("hindsight"):
        target, outcome, failed = session.target("hindsight"), Outcome(), 0
        if not target or target.is_on == (also == "empty"):
            return outcome
        if lapsed := hindsight.lapsed(session.db, session.project):
            make_due(session, lapsed)
        # An idle sync in the background neither loads the client nor uses the network.
        if _drop_what_stays_here(session, target) or also == "check":
            with hindsight_bank.opened(target) as bank:
                failed = _Delivery(session, target, bank, outcome).run()
        if parked := hindsight.parked(session.db, session.project):
            raise HardwonError(
                f"Parked after {MOST_ATTEMPTS} attempts: {count(len(parked), 'change')}. "
                f"{SEE_STATUS} {HOW_TO_RESUME}"
            )
        if failed:
            raise HardwonError(
                f"Hindsight did not take {count(failed, 'change')}. {SEE_STATUS} To try again, "
                f"run `hardwon hindsight {'sync' if target.is_on else 'disable --delete'}`."
            )
        return outcome


def make_due(session: Session, ids: list[str]) -> None:
    session.ask(MakeDue(target="hindsight", ids=ids), object)


def switch_off(session: Session, target: Target) -> None:
    session.ask(SetTarget(target=replace(target, is_on=False, rule=())), object)


def _drop_what_stays_here(session: Session, target: Target) -> bool:
    """Returns whether anything is left to try."""
    is_any_left = False
    for page in session.pages("hindsight"):
        done: list[Booking] = []
        for due in page:
            if not due.copy and not belongs(due.memory, target):
                done.append(Booking(id=due.memory.id, entry=due.entry, step="settled"))
            elif due.attempts < MOST_ATTEMPTS:
                is_any_left = True
        session.book("hindsight", done)
    return is_any_left


@dataclass
class _Delivery:
    session: Session
    target: Target
    bank: "Bank"
    outcome: Outcome
    _failed: int = field(default=0, init=False)
    _failed_in_a_row: int = field(default=0, init=False)

    def run(self) -> int:
        """Returns how many attempts failed."""
        self._check()
        for done, (due, document) in enumerate(self._changes(), 1):
            # With no copy nothing was ever sent. Else an earlier outcome may be unknown.
            if due.copy and self._is_so(due, document):
                self._settle(due, document)
                self.outcome.unchanged += 1
            else:
                self._attempt(due, document)
            if self._failed_in_a_row >= _MOST_IN_A_ROW:
                break
            if done % _CHECK_EVERY == 0:
                self._check()
        return self._failed

    def _check(self) -> None:
        if self.target.is_on or self.bank.settings() is not None:  # One that is gone is empty.
            hindsight_bank.check(self.bank, self.target)

    def _changes(self) -> Iterator[tuple[Due, Document | None]]:
        """Deletions first. Each is read at its turn, so nothing goes that was just withdrawn."""
        session, target = self.session, self.target
        for wanted in (False, True):
            after = 0
            while session.target("hindsight") == target:
                with session.snapshot():
                    page = outbox.page(session.db, session.project, "hindsight", after, 1)
                if not page:
                    break
                due, after = page[0], page[0].number
                if due.attempts < MOST_ATTEMPTS and belongs(due.memory, target) == wanted:
                    if wanted:
                        yield due, document_of(session, due.memory, target)
                    elif due.copy:
                        yield due, None

    def _is_so(self, due: Due, document: Document | None) -> bool:
        held = self.bank.metadata_of(due.memory.id)
        if held is None or document is None:
            return held is None and document is None
        return held.get(MARK) == document.metadata[MARK]

    def _attempt(self, due: Due, document: Document | None) -> None:
        self._book(due, "attempt")
        tokens = 0
        try:
            if document:
                tokens = self.bank.put(document)
            else:
                self.bank.delete(due.memory.id)
        except NotTaken:
            self._book(due, "unsent")
            raise
        except Failure as failure:
            if not self._has_landed(due, document, failure):
                said = f"{NOT_STORED if document else NOT_DELETED}: {failure}"
                self._book(due, "failed", self.session.outward_text(said))
                self._failed += 1
                self._failed_in_a_row += 1
                return
        self._settle(due, document)
        self._failed_in_a_row = 0
        self.outcome.sent += bool(document)
        self.outcome.deleted += not document
        if tokens:
            switch_off(self.session, self.target)
            raise HardwonError(
                f"The server's model spent {count(tokens, 'token')} on a write, against the bank's "
                "settings, so syncing is off. Mend that, then run `hardwon hindsight enable`."
            )

    def _has_landed(self, due: Due, document: Document | None, failure: Failure) -> bool:
        with suppress(Failure):  # Then the next sync asks.
            return isinstance(failure, Unanswered) and self._is_so(due, document)
        return False

    def _settle(self, due: Due, document: Document | None) -> None:
        memory = due.memory
        copy = document and Copy(
            version=1,
            revision=memory.revision,
            mark=document.metadata[MARK],
            tier=memory.tier,
            expires_at=memory.expires_at,
        )
        booking = Booking(id=memory.id, entry=due.entry, step="settled", copy=copy)
        self.session.book("hindsight", [booking])

    def _book(self, due: Due, step: Literal["attempt", "unsent", "failed"], why: str = "") -> None:
        booking = Booking(id=due.memory.id, entry=due.entry, step=step, trouble=why)
        self.session.book("hindsight", [booking])
