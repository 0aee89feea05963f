"""From a note as it was written to what is stored of it. An import does this in its own process."""

from msgspec.structs import replace

from ..protocol.errors import HardwonError
from ..protocol.identity import fingerprint_of, opening_words
from ..protocol.memory import LONGEST_TITLE, RECORD_KINDS, Body
from ..protocol.notes import Note, ReadyNote
from ..protocol.paths import in_checkout, join
from ..protocol.text import one_line
from ..storage import curation
from . import triggers
from .faults.excerpt import excerpt
from .faults.log import lines_of
from .faults.signature import fault_in
from .privacy.redactor import Redactor

_KEPT_ERROR = 2_000
_TEXTS = (
    *("title", "text", "error", "conditions", "limits", "on", "command"),
    *("tool", "version", "error_code", "environment", "words"),
)


def ready(note: Note, checkout: str, redactor: Redactor) -> ReadyNote:
    given = {name: text for name in _TEXTS if (text := getattr(note, name))}
    texts = dict(zip(given, redactor.clean(*given.values()), strict=True))
    title, text, error = (texts.pop(name, "") for name in ("title", "text", "error"))
    fault = fault_in(lines_of(error)) if error else None
    body = replace(
        Body(
            kind="note" if note.kind == "fix" else note.kind,
            title=one_line(title, LONGEST_TITLE) or opening_words(text),
            conclusion=text,
            error=error and excerpt(error, _KEPT_ERROR, fault.line[:60] if fault else ""),
            files=anchors(note.files, checkout),
            category=note.category,
        ),
        **texts,
    )
    is_a_record, fingerprint = body.kind in RECORD_KINDS, fingerprint_of(body)
    return ReadyNote(
        key=note.key,
        body=body,
        waits=note.waits,
        fault=None if is_a_record else note.signature or (fault and fault.key),
        fingerprint=fingerprint,
        digested=curation.digested(body, fingerprint),
        triggers=frozenset(
            triggers.of_rule(body) if not is_a_record or body.kind == "order" else ()
        ),
    )


def anchors(files: dict[str, str], checkout: str) -> dict[str, str]:
    if any("\0" in path or not path for path in files):
        raise HardwonError("A file of a note has no valid name.")
    return {in_checkout(join(checkout, path), checkout): hash_ for path, hash_ in files.items()}
