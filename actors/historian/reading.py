"""Run the process that reads a batch, and commit what it sends."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field

import trio
from msgspec import json

from ...protocol.batches import Batch, Material
from ...protocol.errors import HardwonError
from ...protocol.sections import Archive, Portion
from ...storage import batches
from ...storage.database import Database
from ..runtime.children import open_child
from ..runtime.reference import Reference

TRY_LATER = 75  # The exit status of a reader that is not to blame.

_decode = json.Decoder(Portion).decode_lines
_MOST_AT_ONCE = 2**17  # Bytes. They make one transaction, for which a hook may have to wait.
_GATHER_S = 0.2
_SILENCE_LIMIT_S = 300
_MOST_CRASHES = 3


@dataclass
class Reading:
    db: Database
    curator: Reference
    limit_s: float
    batch: Batch
    scope: trio.CancelScope = field(default_factory=trio.CancelScope)
    ended: trio.Event = field(default_factory=trio.Event)
    under_way: tuple[Material, int] | None = None  # Of the item at hand, with the bytes done.

    async def run(self, command: Sequence[bytes]) -> None:
        """Raises HardwonError if it must be run again."""
        try:
            with self.scope:
                await self._run(command)
        finally:
            self.ended.set()

    async def _run(self, command: Sequence[bytes]) -> None:
        words = [*command, str(self.batch.project), self.batch.id]
        async with open_child(words, stdout=subprocess.PIPE) as child:
            assert child.stdout
            is_over = await self._take_in(child.stdout)
            status = await child.wait() if is_over else None
        if status == TRY_LATER:
            raise HardwonError("a transcript was not taken (see hardwon.log)")
        if status != 0:
            failure = f"reading it crashed {_MOST_CRASHES} times"
            await self.db.write([batches.count_crash(self.batch, _MOST_CRASHES, failure)])
            raise HardwonError(
                f"its reader ended with status {status}" if status else "its reader hung"
            )
        await self.db.write([batches.end(self.batch, "done")])

    async def _take_in(self, output: trio.abc.ReceiveStream) -> bool:
        """Returns whether it came to an end, and did not just fall silent."""
        waiting = await self.db.scan(lambda db: batches.waiting(db, self.batch.id))
        materials: dict[int, Material] = {position: item.material for position, item in waiting}
        rest, is_over, heard_at = b"", False, trio.current_time()
        while not is_over and trio.current_time() - heard_at < _SILENCE_LIMIT_S:
            data, is_over = await _gather(output)
            lines, _, rest = (rest + data).rpartition(b"\n")
            if portions := _decode(lines):
                # This is part of no request, so the inbox's limit on a hang does not cover it.
                with trio.fail_after(2 * self.limit_s):
                    await self._commit(portions)
                last, heard_at = portions[-1], trio.current_time()
                self.under_way = materials[last.position], last.size_done
        return is_over

    async def _commit(self, portions: list[Portion]) -> None:
        """An item counts as read only once the curator has it, and to repeat that does no harm."""
        if texts := [p for p in portions if p.sections or p.is_last]:
            touched = {portion.position for portion in texts}
            await self.db.write([batches.begin_items(self.batch, sorted(touched))])
            request = Archive(project=self.batch.project, batch=self.batch.id, portions=texts)
            await self.curator.ask(request, object, self.limit_s)
        lasts = [portion for portion in portions if portion.is_last]
        await self.db.write(batches.finish_items(self.batch, lasts))


async def _gather(output: trio.abc.ReceiveStream) -> tuple[bytes, bool]:
    """What comes in a short while, as each transaction has its cost. And whether that was all."""
    data = b""
    with trio.move_on_after(_GATHER_S):
        while len(data) < _MOST_AT_ONCE:
            if not (more := await output.receive_some(_MOST_AT_ONCE - len(data))):
                return data, True
            data += more
    return data, False
