"""What may be said about a fault."""

import re
import sqlite3
from pathlib import Path

from ...protocol import cards
from ...protocol.events import CUT, Edit, Event, Ran
from ...protocol.memory import Memory
from ...protocol.packs import UNCONFIRMED, Offer
from ...storage import memories, sightings
from ..shell.located import locate

_FEWEST_CONVERSATIONS = 3  # Before "no fix seen" is worth saying.
_MOST_OFFERS = 20
_LARGEST_SETTINGS = 1_000_000


def for_fault(db: sqlite3.Connection, event: Event) -> list[Offer]:
    """They share the fault's key, so that a reader gets only the best, and only once."""
    if not (fault := event.fault) or not isinstance(ran := event.activity, Ran):
        return []
    project, commands = event.place.project, locate(event, ran)
    manners = [commands[at].manner for at in ran.verdict.suspects]
    known = memories.for_fault(db, project, fault.key)
    # The commonest fix first. Notes follow, in the order that they came: newest first.
    fixes = sorted((m for m in known if m.body.fix), key=lambda m: (-m.worked, -m.last_at))
    offers = [
        Offer(
            key=fault.key,
            memory=memory,
            why="is for this fault",
            held=_rule_against(memory, manners, event),
        )
        for memory in [*fixes, *(memory for memory in known if not memory.body.fix)][:_MOST_OFFERS]
    ]
    offers += [
        Offer(memory=memory, why="is for this fault", held=UNCONFIRMED)
        for memory in memories.for_fault(db, project, fault.key, candidates=True)[:1]
    ]
    if memories.was_recovered(db, project, fault.key):
        return offers
    conversations = sightings.count_unfixed_elsewhere(db, event, fault) + 1
    if conversations >= _FEWEST_CONVERSATIONS:
        text = cards.no_fix_card(fault.line, conversations)
        offers.append(Offer(key=fault.key, text=text, why="is for this fault"))
    return offers


def _rule_against(memory: Memory, manners: list[str], event: Event) -> str:
    """A fix that is in place, while the fault is back, is not the fix for it this time."""
    if not (fix := memory.body.fix):
        return ""
    if not fix.steps and fix.manner in manners:
        return "the command was run in that way already"
    edits = [step for step in fix.steps if isinstance(step, Edit)]
    in_place = edits and all(_is_in_place(edit, Path(event.place.checkout)) for edit in edits)
    return "its edit is in place already" if in_place else ""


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
