"""`remember`."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from ...protocol.errors import HardwonError
from ...protocol.identity import content_hash
from ...protocol.notes import AddNotes, Note, NotesAdded
from ..client import Client, run_by_agent
from ..note_files import check
from ..output import report

CANDIDATES = "An agent's notes are candidates until a person approves them in `hardwon review`."


def remember(args: Namespace) -> None:
    files = anchors(args.file)
    note = check(Note(key="", text=args.text, conditions=args.when, on=args.on, files=files))
    id_ = store(Client.here(), note, args.everywhere)
    report(args, {"id": id_}, f"Stored as {id_}.", *([CANDIDATES] if run_by_agent() else []))


def store(client: Client, note: Note, everywhere: bool = False) -> str:
    added = client.about_project(AddNotes(notes=[note], everywhere=everywhere), NotesAdded)
    if added.withheld:
        raise HardwonError(f"Not stored. {added.withheld[note.key]}")
    return added.ids[note.key]


def anchors(names: Iterable[str | Path]) -> dict[str, str]:
    return {str(Path(name).resolve()): content_hash(Path(name)) for name in names}
