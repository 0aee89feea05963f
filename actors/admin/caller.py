"""One call of a model. Each step is committed to the ledger before it is taken."""

import os
import shutil
from dataclasses import dataclass, field

import trio
from msgspec.structs import replace

from ...protocol.admin import Call, PacketState
from ...protocol.news import News
from ...protocol.provider import Answer, Inquiry
from ...protocol.text import one_line, plain
from ...storage import guard, ledger, packets, switches
from ...storage.database import Database
from ..privacy.redactor import Redactor
from ..runtime.feed import Feed
from .budget import tokens_to_reserve
from .consents import Consent, Resources, consents_of

_WATCH_S = 0.25
_GRACE_S = 30  # For a provider that overruns its own limit.

# Only what is sure to have cost nothing is sent again by itself.
_NEXT: dict[str, PacketState] = {"answered": "answered", "refused": "queued", "released": "queued"}


@dataclass
class Caller:
    db: Database
    resources: Resources
    redactor: Redactor
    feed: Feed
    reserving: trio.Lock = field(default_factory=trio.Lock)
    _calling: trio.Lock = field(default_factory=trio.Lock)

    async def recover(self) -> None:
        """Close what a crash or a stop has left open."""
        await self.close(None, "the supervisor ended meanwhile")
        shutil.rmtree(self.resources.runs, ignore_errors=True)

    async def close(self, packet: str | None, reason: str) -> None:
        """The calls for a packet, or all, that nobody waits for any more."""
        for call in ledger.unfinished(self.db.reader):
            if packet in (None, call.packet):
                ending = "released" if call.state == "reserved" else "unknown"
                await self._end(replace(call, ending=ending, reason=reason))

    async def reserve(self, consent: Consent, packet: str, inquiry: Inquiry) -> Call:
        """Hold `reserving` from the look at the budget until this returns."""
        call = Call(
            id=os.urandom(8).hex(),
            project=consent.project,
            packet=packet,
            at=self.feed.now(),
            provider=consent.reviewer.provider,
            model=inquiry.model,
            reserved=tokens_to_reserve(self.resources, consent, inquiry),
            account=guard.account_changed_at(self.db.reader),
        )
        await self.db.write([ledger.save(call), packets.move(packet, "calling")])
        return call

    async def make(self, call: Call, consent: Consent, inquiry: Inquiry) -> tuple[Answer, int]:
        """Returns the answer without its secrets, and the tokens that it is charged."""
        async with self._calling:
            self.resources.runs.mkdir(mode=0o700)
            try:
                answer = await self._ask(call, consent, inquiry)
            finally:
                shutil.rmtree(self.resources.runs, ignore_errors=True)
        if void := self._why_void(call, consent):
            answer = replace(answer, ending="failed", text=void)
        (text,) = self.redactor.redact(answer.text)
        is_unknown = answer.ending == "failed" and not answer.usage
        call = replace(
            call,
            ending="unknown" if is_unknown else answer.ending,
            usage=answer.usage,
            model=one_line(plain(answer.model), 100) or call.model,
            reason="" if answer.ending == "answered" else one_line(plain(text), 300),
        )
        await self._end(call, text if answer.ending == "answered" else "")
        return replace(answer, text=text), call.charged

    async def _ask(self, call: Call, consent: Consent, inquiry: Inquiry) -> Answer:
        async def on_start() -> None:
            await self.db.write([ledger.save(replace(call, state="started"))])
            self._post(call, f"asking {call.provider}, with {call.reserved:,} tokens reserved")

        async def watch(scope: trio.CancelScope) -> None:
            while not self._why_void(call, consent):  # noqa: ASYNC110 (other actors write that)
                await trio.sleep(_WATCH_S)
            scope.cancel()

        provider = self.resources.providers[call.provider]
        access = self.resources.access(consent.reviewer)
        answer = Answer(ending="failed", text="it did not end in time")
        await self.db.write([ledger.save(replace(call, state="launching"))])
        with trio.move_on_after(inquiry.limit_s + _GRACE_S) as scope:
            async with trio.open_nursery() as nursery:
                nursery.start_soon(watch, scope)
                answer = await provider.ask(inquiry, access, on_start)
                nursery.cancel_scope.cancel()
        return answer

    def _why_void(self, call: Call, consent: Consent) -> str:
        db = self.db.reader
        if guard.account_changed_at(db) != call.account:
            return "the account was changed meanwhile"
        is_off = switches.is_paused(db, call.project)
        if is_off or consent.name not in consents_of(db, call.project):
            return "it was switched off meanwhile"
        return ""

    async def _end(self, call: Call, reply: str = "") -> None:
        call = replace(call, state="ended", ended_at=self.feed.now())
        writes = [ledger.save(call), packets.move(call.packet, _NEXT.get(call.ending, "failed"))]
        if call.ending == "answered":
            writes.append(packets.save_reply(call.packet, reply))
        await self.db.write(writes)
        self._post(call, f"{call.ending}, {call.charged:,} tokens. {call.reason}".strip())

    def _post(self, call: Call, text: str) -> None:
        at = self.feed.now()
        self.feed.post(
            News(
                at=at,
                kind="review",
                actor="admin",
                project=call.project,
                text=f"{call.packet} {text}",
            )
        )
