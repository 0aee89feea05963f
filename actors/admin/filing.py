"""Validate a saved reply, and hand what stands to the curator. It is safe to repeat."""

from dataclasses import dataclass
from typing import Protocol, TypeVar

from msgspec import Raw

from ...protocol.admin import Ruling
from ...protocol.errors import HardwonError, Unavailable
from ...protocol.events import Place
from ...protocol.governance import Proposal, Propose
from ...protocol.messages import ToCurator
from ...protocol.news import News
from ...protocol.packets import FileLesson, FileSummary, SettleCases
from ...storage import packets
from ...storage.database import Database
from ..runtime.feed import Feed
from . import replies
from .consents import consents_of
from .instructions import Reply

T = TypeVar("T")


class Ask(Protocol):
    async def __call__(self, message: object, expected: type[T]) -> T: ...


@dataclass
class ReplyFiler:
    db: Database
    ask_curator: Ask
    feed: Feed

    async def file(self, project: int, id_: str) -> None:
        """Raises Unavailable if the curator is down. The reply then stays as it is."""
        packet, _, text = packets.get(self.db.reader, project, id_)
        consent = consents_of(self.db.reader, project).get(packet.consent)
        try:
            reply = replies.read(text, Reply)
        except replies.Rejected as rejected:
            state, rulings = "rejected", [rejected.ruling]
        else:
            filings, rulings = replies.check(reply, packet, bool(consent and consent.terms.publish))
            state = "rejected" if rulings and not filings else "reviewed"
            rulings += [await self._hand_over(project, filing) for filing in filings]
        if state == "reviewed":
            await self.ask_curator(SettleCases(project=project, revisions=packet.finishes), Raw)
        await self.db.write([packets.save_rulings(id_, rulings), packets.move(id_, state)])
        for ruling in rulings:
            text = " ".join(filter(None, [id_, ruling.result, ruling.id, ruling.reason]))
            self.feed.post(
                News(at=self.feed.now(), kind="review", actor="admin", project=project, text=text)
            )

    async def _hand_over(self, project: int, filing: FileLesson | FileSummary | Propose) -> Ruling:
        try:
            if not isinstance(filing, Propose):
                return await self.ask_curator(filing, Ruling)
            place = Place(project=project, checkout="")
            proposing = ToCurator(place=place, by="admin", conversation="", request=filing)
            return Ruling("proposed", (await self.ask_curator(proposing, Proposal)).id)
        except Unavailable:
            raise
        except HardwonError as error:
            return Ruling("rejected", reason=f"not admitted: {error}")
