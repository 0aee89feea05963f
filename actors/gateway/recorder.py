"""From a hook's payload to entries of the journal. Live and spooled events take this one way."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import trio
from msgspec import json, msgpack
from msgspec.structs import replace

from ...protocol import paths
from ...protocol.bridge import Bridge
from ...protocol.errors import UnreadablePayload
from ...protocol.events import AnyActivity, Compacted, Ended, Event, Observation, Ran, Started
from ...protocol.messages import PROBE, Hook
from ...protocol.text import digest, without_lone_surrogates
from ...storage import failures, journal, periods, showings
from ...storage.database import Database
from ...storage.statements import Statement
from .. import binding
from ..privacy.redactor import Redactor
from .cleaning import check_names, clean
from .ignoring import Ignoring
from .loads import loaded_in
from .pauses import Pauses
from .places import Places
from .spool import Spool

log = logging.getLogger(__name__)

_LARGE_PAYLOAD = 20_000  # Bytes. Beyond, reading it is worth a thread.
_HOOK_LAG_S = 2  # By which a hook may follow the time that the transcript gives its step.


@dataclass
class Recorded:
    event: Event
    is_new: bool


@dataclass
class Recorder:
    db: Database
    bridges: Mapping[str, Bridge]
    redactor: Redactor
    places: Places
    spool: Spool
    ignoring: Ignoring
    pauses: Pauses

    async def record(self, hook: Hook, was_spooled: bool = False) -> list[Recorded]:
        try:
            if len(hook.payload) > _LARGE_PAYLOAD:
                seen = await trio.to_thread.run_sync(self._read, hook, abandon_on_cancel=True)
            else:
                seen = self._read(hook)
        except UnreadablePayload as error:
            log.warning("a %s payload of %s was not recorded: %s", hook.event, hook.host, error)
            self.spool.note_loss("unreadable", hook.host if hook.host in self.bridges else "")
            return []
        recorded = [
            await self._append(hook, f"{hook.id}-{number}", observation, was_spooled)
            for number, observation in enumerate(seen)
        ]
        return [each for each in recorded if each]

    def redacted(self, message: bytes) -> bytes:
        """A spooled hook without its secrets, as far as they can be found in raw JSON."""
        hook = msgpack.decode(message, type=Hook)
        (text,) = self.redactor.redact(hook.payload.decode(errors="replace"))
        return msgpack.encode(replace(hook, payload=text.encode()))

    def _read(self, hook: Hook) -> list[Observation]:
        if hook.payload.startswith(PROBE):
            return []
        if hook.host not in self.bridges:
            raise UnreadablePayload("the host is unknown")
        seen = self.bridges[hook.host].translate(hook.event, text_of(hook))
        return [
            replace(each, cwd=real_folder(each.cwd), activity=clean(each.activity, self.redactor))
            for each in map(check_names, seen)
        ]

    async def _append(
        self, hook: Hook, stamp: str, seen: Observation, was_spooled: bool
    ) -> Recorded | None:
        conversation = f"{hook.host}:{seen.session}"
        event = Event(
            at=seen.at or hook.at_ms / 1000,
            host=hook.host,
            conversation=conversation,
            agent=seen.agent,
            place=await self.places.of_conversation(conversation, seen.cwd),
            cwd=seen.cwd,
            activity=seen.activity,
            model=seen.model,
        )
        if self.pauses.cover(event.place, event.cwd):
            return None
        if not (event := self.ignoring.without_ignored(event, self.pauses.folders)):
            return None
        task, revision = binding.task_of(self.db.reader, event, seen.call)
        event = replace(event, task=task, task_revision=revision)
        statements = self._note_hooked(event, hook.at_ms / 1000)
        if isinstance(seen.activity, Compacted):
            statements.append(showings.drop_from_context(event))
        call, bearing = seen.call or stamp, binding.bearing_of(event)
        if loaded := loaded_in(self.db.reader, self.bridges[hook.host], event):
            shown = showings.add(event.at, event.place, (conversation, event.agent), loaded)
            statements.append(journal.unless_reported(shown, event, call))
        statements.append(
            journal.append(event, call, claim_of(seen.activity), bearing, was_spooled)
        )
        returned = await self.db.write(statements)
        seq = returned[0][0] if returned else journal.seq_of(self.db.reader, conversation, call)
        is_new = any(not conflicted for _, conflicted in returned)
        if returned and not is_new:
            await self.db.write(failures.take_back(self.db.reader, conversation, seq))
        return Recorded(replace(event, seq=seq), is_new)

    def _note_hooked(self, event: Event, at: float) -> list[Statement]:
        """From a conversation's first hook to the one of its end, its transcript is not read."""
        conversation, statements = event.conversation, list[Statement]()
        if not any(period.holds(at) for period in periods.hooked(self.db.reader, conversation)):
            since = at if isinstance(event.activity, Started) else at - _HOOK_LAG_S
            statements.append(periods.begin_hooked(event.place.project, conversation, since))
        if isinstance(event.activity, Ended):
            statements.append(periods.end_hooked(conversation, at))
        return statements


def real_folder(cwd: str) -> str:
    if not paths.is_absolute(cwd) or "\0" in cwd:
        raise UnreadablePayload("its folder is no absolute path")
    if len(cwd) > paths.LONGEST_PATH or len(cwd := paths.real(cwd)) > paths.LONGEST_PATH:
        raise UnreadablePayload(f"its folder is longer than {paths.LONGEST_PATH:,} characters")
    return cwd


def text_of(hook: Hook) -> str:
    return without_lone_surrogates(hook.payload.decode("utf-8-sig", errors="replace"))


def claim_of(activity: AnyActivity) -> str:
    """What two reports of one call must agree on. Its output they may cut differently."""
    if isinstance(activity, Ran):
        verdict = activity.verdict
        return digest(activity.command, verdict.outcome, verdict.fault.key if verdict.fault else "")
    return digest(json.encode(activity).decode())
