"""Ask the guard about a tool call that is about to be made."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from msgspec.structs import replace

from ...protocol.messages import PROBE, Hook
from ...protocol.tasks import Judge
from ...storage import switches
from .. import binding
from ..runtime.reference import Reference
from .recorder import Recorder, real_folder, text_of

_REMEDY = "Do not work around it. Tell the user, who can run `hardwon guard`."


@dataclass
class GuardCheck:
    recorder: Recorder
    guard: Reference
    limit_s: float

    async def denial(self, hook: Hook, drain_spool: Callable[[], Awaitable[None]]) -> bytes:
        """Nothing, if the call is left to the host.

        Raises HardwonError if that cannot be decided. The hook client then denies, where enforced.
        """
        db, bridge = self.recorder.db.reader, self.recorder.bridges.get(hook.host)
        if not (
            bridge and hook.event == bridge.guard_event and switches.projects_with(db, "guard")
        ):
            return b""
        if hook.payload.startswith(PROBE) or not (intent := bridge.intent(text_of(hook))):
            return b""
        intent = replace(intent, cwd=real_folder(intent.cwd))
        await drain_spool()  # It may hold the message that voids the approval.
        conversation = f"{hook.host}:{intent.session}"
        here = await self.recorder.places.of_conversation(conversation, intent.cwd)
        for place in binding.guarded_places(db, here, intent.cwd, conversation):
            ask = Judge(place=place, host=hook.host, conversation=conversation, intent=intent)
            if why := await self.guard.ask(ask, str, self.limit_s):
                return bridge.denial(f"[hardwon] The guard denies this call: {why}. {_REMEDY}")
        return b""
