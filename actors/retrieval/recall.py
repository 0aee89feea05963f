"""Choose the one card for a fault, or none."""

import re
import sqlite3
from pathlib import Path

from ...protocol import cards
from ...protocol.events import CUT, Edit
from ...protocol.memory import Memory
from ...protocol.messages import Card, Recall
from ...storage import memories, showings, unfixed

_FEWEST_CONVERSATIONS = 3  # Before "no fix seen" is worth saying.
_LARGEST_SETTINGS = 1_000_000


def recall_card(db: sqlite3.Connection, recall: Recall, now: float) -> Card | None:
    if showings.in_context(db, recall):
        return None
    project, fault = recall.place.project, recall.fault
    known = memories.for_fault(db, project, fault.key)
    # The commonest fix first. Notes follow, in the order that they came: newest first.
    fixes = sorted(
        (m for m in known if m.body.fix), key=lambda m: (m.worked, m.last_at), reverse=True
    )
    for memory in fixes + [memory for memory in known if not memory.body.fix]:
        if _applies(memory, recall):
            return Card(text=cards.card(memory, now), memory=memory.id, revision=memory.revision)
    conversations = unfixed.count_others(db, recall) + 1
    if conversations < _FEWEST_CONVERSATIONS or memories.was_recovered(db, project, fault.key):
        return None
    return Card(text=cards.no_fix_card(fault.line, conversations))


def _applies(memory: Memory, recall: Recall) -> bool:
    """A fix that is in place, while the fault is back, is not the fix for it this time."""
    if not (fix := memory.body.fix):
        return True
    if memory.worked * 2 < memory.tried or (not fix.steps and fix.manner in recall.manners):
        return False
    edits = [step for step in fix.steps if isinstance(step, Edit)]
    return not edits or not all(_is_in_place(edit, Path(recall.place.checkout)) for edit in edits)


def _is_in_place(edit: Edit, checkout: Path) -> bool:
    """Lines are compared by their words, since tools reformat manifests and raise versions."""
    file = checkout / edit.path
    try:
        if not file.is_file():
            return not edit.created and bool(edit.added or edit.removed)  # Nothing to apply it to.
        with file.open(encoding="utf-8-sig", errors="replace") as text:
            present = [_words(line) for line in text.read(_LARGEST_SETTINGS).splitlines()]
    except OSError:
        return True
    added, removed = (
        [_words(line) for line in side if line != CUT] for side in (edit.added, edit.removed)
    )
    is_back = any(old in present for old in removed if old and old not in added)
    names = [{word for word in new if not word[0].isdigit()} - {"redacted"} for new in added]
    return not is_back and all(any(new <= line for line in present) for new in names if new)


def _words(line: str) -> frozenset[str]:
    mark = "#" if line.lstrip().startswith(("#", "//")) else ""  # A comment is not what it quotes.
    return frozenset(mark + word for word in re.findall(r"\w+(?:[.-]\w+)*", line.lower()))
