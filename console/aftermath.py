"""What a supervisor sees to before it serves, if the last one did not end in order."""

import logging
import time
from contextlib import suppress
from pathlib import Path

from ..actors.gateway.spool import Spool
from ..protocol.errors import HardwonError
from ..protocol.events import Place
from ..protocol.governance import Govern
from ..storage import history, memories, wal
from . import withdrawals
from .actors import Process
from .home import database_file

log = logging.getLogger(__name__)


def report_a_damaged_wal(home: Path) -> None:
    if wal.drops_commits(database_file(home)):
        log.error("the WAL is damaged, and its last commits are lost")
        with suppress(OSError):
            Spool(home / "spool").note_loss("damaged_wal")
            wal.keep(database_file(home))


async def withdraw_again(process: Process) -> None:
    """A power cut or a damaged WAL may have taken a withdrawal with it. No actor runs yet."""
    db, entries = process.db.reader, withdrawals.entries(process.home)
    for id_, project in history.lacking(db, {e.id: (e.state, e.at) for e in entries.values()}):
        from ..actors.curator import context, decisions  # Here, because it is seldom needed.

        state = entries[id_].state
        if action := withdrawals.again(memories.wherever(db, id_), state):
            place = Place(project=project, checkout="")
            person = context.RequestContext(db, process.redactor, place, "person", "", time.time())
            reason = f"It was {state} in a commit that was lost."
            request = Govern(id=id_, action=action, reason=reason, request_id=f"{id_} {person.now}")
            with suppress(HardwonError):
                await process.db.write(decisions.decide(person, request).statements)
