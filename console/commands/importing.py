"""`import`."""

from argparse import Namespace
from functools import partial
from pathlib import Path

from ...actors import note_bodies
from ...actors.privacy.redactor import Redactor
from ...actors.privacy.rules import load_rules
from ...protocol.notes import AddNotes, NotesAdded, ReadyNote
from ...protocol.text import count, one_line
from ..bulk import FEW_ITEMS, MOST_ITEMS, in_the_background, slices
from ..client import Client, run_by_agent
from ..note_files import read_notes, texts_of
from ..output import report
from .notes import CANDIDATES

_LISTED = 10


def import_notes(args: Namespace) -> None:
    file, client = Path(args.file), Client.here()
    notes, checkout, redactor = read_notes(file), client.status().root, Redactor(load_rules())
    total = NotesAdded(ids={}, without_signature=[], withheld={})
    most = FEW_ITEMS

    def store(ready: list[ReadyNote]) -> None:
        nonlocal most
        added = client.about_project(AddNotes(ready=ready, file=file.name), NotesAdded)
        most = FEW_ITEMS if added.agents_are_at_work else MOST_ITEMS
        total.ids.update(added.ids)
        total.withheld.update(added.withheld)
        total.without_signature.extend(added.without_signature)

    with in_the_background() as later:
        for some in slices(notes, lambda note: sum(map(len, texts_of(note))), lambda: most):
            later(partial(store, [note_bodies.ready(note, checkout, redactor) for note in some]))
    report(args, total, *_in_words(total))


def _in_words(added: NotesAdded) -> list[str]:
    lines = [f"Imported {count(len(added.ids), 'note')}."]
    if added.withheld:
        lines.append(f"Left out {count(len(added.withheld), 'note')}:")
        lines += [f"  {key}: {why}" for key, why in list(added.withheld.items())[:_LISTED]]
    if added.without_signature:
        keys = one_line(", ".join(added.without_signature), 200)
        lines.append(f"Found by search only, as no line of their error states a fault: {keys}")
    if run_by_agent():
        lines.append(CANDIDATES)
    return lines
