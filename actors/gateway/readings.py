"""What an agent reads through MCP counts as shown, so that it too is told when that changes."""

from ...protocol.errors import NOT_HINTED, UNKNOWN_CONVERSATION, HardwonError
from ...protocol.events import Place
from ...protocol.memory import Memory
from ...protocol.messages import DeclareUse
from ...protocol.packs import Shown
from ...storage import memories, showings
from ...storage.database import Database


async def note_reading(
    db: Database, place: Place, conversation: str, memory: Memory, as_hint: bool, now: float
) -> None:
    """Raises HardwonError if it is not for an agent to read."""
    shown = showings.of_memory(db.reader, conversation, memory.id)
    if as_hint and not any(showing.form == "hint" for showing in shown):
        raise HardwonError(NOT_HINTED if conversation else UNKNOWN_CONVERSATION)
    if memory.state != "active":
        raise HardwonError(f"{memory.id} is {memory.state}. Do not rely on it.")
    if memory.tier == "candidate" and not as_hint:
        raise HardwonError(f"{memory.id} is a candidate, which no person has confirmed.")
    if conversation:
        reading = Shown(
            key="",
            memory=memory.id,
            revision=memory.revision,
            form="read",
            title="",
            characters=0,
            why="",
        )
        await db.write([showings.add(now, place, (conversation, ""), [reading])])


async def note_use(
    db: Database, place: Place, conversation: str, use: DeclareUse, now: float
) -> int:
    """Returns the revision. It is the agent's own word, and so no evidence for the memory."""
    if not conversation:
        raise HardwonError(UNKNOWN_CONVERSATION)
    memories.get(db.reader, place.project, use.id)
    for showing in showings.of_memory(db.reader, conversation, use.id):
        if use.revision in (None, showing.revision):
            await db.write([showings.mark_used(showing, now)])
            return showing.revision
    which = f"Revision {use.revision} of {use.id}" if use.revision else use.id
    raise HardwonError(f"{which} was not shown in this conversation.")
