"""`remember` and `import`."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...protocol.errors import HardwonError
from ...protocol.identity import content_hash
from ...protocol.messages import AddNotes, Note, NotesAdded
from ...protocol.text import count, one_line
from ..client import Client, run_by_agent
from ..note_files import check, read_notes
from ..output import report

# A slice is one transaction, and a hook may have to wait for it.
_SLICE_NOTES, _SLICE_CHARACTERS = 200, 200_000

_LISTED = 10
_CANDIDATES = "An agent's notes are candidates until a person approves them in `hardwon review`."


def remember(args: Namespace) -> None:
    files = anchors(args.file)
    note = check(Note(key="", text=args.text, conditions=args.when, on=args.on, files=files))
    id_ = store(Client.here(), note, args.everywhere)
    report(args, {"id": id_}, f"Stored as {id_}.", *([_CANDIDATES] if run_by_agent() else []))


def store(client: Client, note: Note, everywhere: bool = False) -> str:
    added = client.about_project(AddNotes(notes=[note], everywhere=everywhere), NotesAdded)
    if added.withheld:
        raise HardwonError(f"Not stored. {added.withheld[note.key]}")
    return added.ids[note.key]


def anchors(names: Iterable[str | Path]) -> dict[str, str]:
    return {str(Path(name).resolve()): content_hash(Path(name)) for name in names}


def import_notes(args: Namespace) -> None:
    file, client = Path(args.file), Client.here()
    ids: dict[str, str] = {}
    withheld: dict[str, str] = {}
    unsigned: list[str] = []
    for notes in _slices(read_notes(file)):
        added = client.about_project(AddNotes(notes=notes, file=file.name), NotesAdded)
        ids |= added.ids
        withheld |= added.withheld
        unsigned += added.without_signature
    lines = [f"Imported {count(len(ids), 'note')}."]
    if withheld:
        lines.append(f"Left out {count(len(withheld), 'note')}:")
        lines += [f"  {key}: {why}" for key, why in list(withheld.items())[:_LISTED]]
    if unsigned:
        keys = one_line(", ".join(unsigned), 200)
        lines.append(f"Found by search only, as no line of their error states a fault: {keys}")
    if run_by_agent():
        lines.append(_CANDIDATES)
    report(args, NotesAdded(ids=ids, without_signature=unsigned, withheld=withheld), *lines)


def _slices(notes: list[Note]) -> Iterator[list[Note]]:
    start = size = 0
    for end, note in enumerate(notes, 1):
        size += len(note.text) + len(note.error)
        if end - start == _SLICE_NOTES or size > _SLICE_CHARACTERS or end == len(notes):
            yield notes[start:end]
            start, size = end, 0
