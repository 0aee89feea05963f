"""Start the actors, watch them, and start again those that fail."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

import trio

from ...protocol.errors import HardwonError
from ...protocol.messages import ActorName
from .crashes import describe, trace
from .feed import Feed

log = logging.getLogger(__name__)

FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.02, 5
MOST_RESTARTS, WINDOW_S = 10, 60
REST_S = 300


@dataclass(frozen=True)
class Child:
    name: ActorName
    run: Callable[[], Awaitable[object]]  # Makes a fresh actor each time.
    stand_in: Callable[[str], Awaitable[object]]  # Runs while the actor does not, given why.
    essential: bool = False  # Past its limit of restarts it takes the supervisor down.


@dataclass
class Supervisor:
    feed: Feed
    down: set[ActorName] = field(default_factory=set[ActorName])
    _last_crash: dict[ActorName, tuple[float, str]] = field(
        default_factory=dict[ActorName, tuple[float, str]]
    )

    def troubles(self) -> dict[ActorName, str]:
        since = trio.current_time() - REST_S
        return {name: cause for name, (at, cause) in self._last_crash.items() if at >= since}

    async def run(self, children: Sequence[Child]) -> None:
        async with trio.open_nursery() as nursery:
            for child in children:
                nursery.start_soon(self._keep_alive, child)

    async def _keep_alive(self, child: Child) -> None:
        crashes: list[float] = []
        while True:
            cause = await _run_until_it_fails(child)
            now = trio.current_time()
            self._last_crash[child.name] = now, cause
            crashes = [at for at in crashes if now - at < WINDOW_S] + [now]
            pause = min(FIRST_PAUSE_S * 2 ** (len(crashes) - 1), LONGEST_PAUSE_S)
            if len(crashes) > MOST_RESTARTS:
                if child.essential:
                    raise HardwonError(
                        f"The {child.name} keeps failing ({cause}). See hardwon.log."
                    )
                self.feed.alert("down", child.name, f"{cause}; it rests for {REST_S} s")
                pause = REST_S
            self.down.add(child.name)
            with trio.move_on_after(pause):
                await child.stand_in(cause)
            self.down.remove(child.name)
            self.feed.alert("restart", child.name, cause)


async def _run_until_it_fails(child: Child) -> str:
    try:
        await child.run()
    except Exception as error:
        log.error("%s failed: %s\n%s", child.name, describe(error), trace(error))
        return describe(error)
    return "it ended"
