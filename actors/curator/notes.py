"""A note that a person or an agent wrote, as a memory."""

from ...protocol.errors import HardwonError
from ...protocol.events import Place
from ...protocol.memory import Body, Draft, Origin, Source
from ...protocol.messages import Note
from ...protocol.text import digest, one_line, plain
from .. import triggers
from ..faults.excerpt import excerpt
from ..faults.log import lines_of
from ..faults.signature import fault_in
from ..privacy.redactor import DROPPED, Redactor
from ..shell.located import in_checkout

_LONGEST_TITLE = 200
_OPENING_WORDS = 60  # Characters.
_KEPT_ERROR = 2_000


def draft_of(note: Note, origin: Origin, source: Source, place: Place, redactor: Redactor) -> Draft:
    texts = (note.title, note.text, note.conditions, note.on, note.command, note.error)
    title, text, conditions, on, command, error = redactor.redact(
        *(plain(t).strip() for t in texts)
    )
    if text == DROPPED:
        raise HardwonError("The note was not stored, because redaction failed. See hardwon.log.")
    fault = fault_in(lines_of(error)) if error else None
    files = {in_checkout(path, place.checkout): content for path, content in note.files.items()}
    body = Body(
        title=one_line(title, _LONGEST_TITLE) or one_line(text, _OPENING_WORDS),
        conclusion=text,
        conditions=conditions,
        on=on,
        command=command,
        error=excerpt(error, _KEPT_ERROR, fault.line[:60] if fault else ""),
        files=files,
    )
    return Draft(
        fingerprint=digest(body.title, text, conditions, on, error, *files, *files.values()),
        tier="candidate" if origin == "agent" else "knowledge",
        origin=origin,
        body=body,
        fault=fault and fault.key,
        triggers=frozenset(triggers.of_rule(body)),
        source=source,
    )
