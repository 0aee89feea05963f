"""What must hold after every fault. Each check yields what it finds broken."""

import sqlite3
from collections import Counter
from contextlib import closing, suppress

from hardwon.actors.runtime.supervisor import REST_S
from hardwon.protocol.errors import HardwonError

from ..faults import rows
from ..lab import eventually
from . import processes
from .load import KINDS

HOSTS_DEADLINE_S = 2  # The hook's own 1.9 s, and the start of its process.
_MOST_PROBED = 20


def violations(trial):
    """The load has ended and the fault is over. This stops the supervisor."""
    ledger = trial.load.ledger
    for check in (_recovers, _nothing_withdrawn, _no_process, _intact, _events, _memories, _hooks):
        yield from check(trial, ledger)
    yield from ledger.violations
    ledger.violations.clear()


def happens(condition, limit_s=60):
    with suppress(AssertionError):
        return eventually(condition, limit_s)
    return None


def _recovers(trial, ledger):
    """By itself: nothing is restarted for it."""

    def is_settled():
        with suppress(HardwonError, OSError):
            return not trial.shop.status().pending

    def gives_a_card():
        added = added_before or trial.load.add_notes(1)
        added_before.update(added)
        return any(id_ in trial.load.meet(module) for module, id_ in added.items())

    added_before = {}
    limit_s = 60 + REST_S * ("it rests for" in trial.log())
    if not happens(is_settled, limit_s):
        yield "events still wait to be learned from"
    elif not happens(gives_a_card, limit_s):
        yield "a new note is not shown at its error"


def _nothing_withdrawn(trial, ledger):
    """The ledger has whatever came with a hook. These make sure that each was asked for."""
    for module in list(ledger.withdrawn.values())[-(2 if trial.short else _MOST_PROBED) :]:
        trial.load.meet(module)
    return ()


def _no_process(trial, ledger):
    with suppress(HardwonError, OSError):
        happens(lambda: not trial.shop.status().pending)
        status = trial.shop.status()
        if status.set_aside:
            yield f"{status.set_aside} harmless events were set aside"
        if status.lost.keys() - trial.losses:
            yield f"losses were counted: {status.lost}"
    trial.lab.stop()
    if not happens(lambda: not processes.of(trial.lab), limit_s=20):
        yield f"processes are left over: {processes.of(trial.lab)}"


def _intact(trial, ledger):
    with closing(sqlite3.connect(trial.lab.data / "hardwon.db")) as db:
        if (verdict := db.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
            yield f"the integrity check says {verdict[:3]}"
        try:
            db.execute("INSERT INTO search (search) VALUES ('integrity-check')")
        except sqlite3.DatabaseError as error:
            yield f"the text index is damaged: {error}"


def recorded(shop):
    found = rows(shop, "SELECT conversation, call, kind FROM events")
    return Counter(
        f"{conversation.partition(':')[2]} {kind}" if kind in KINDS.values() else call
        for conversation, call, kind in found
    )


def _events(trial, ledger):
    found = recorded(trial.shop)
    missing = [key for key in ledger.events if key not in found]
    ledger.lost = {key: ledger.excused[key] for key in missing if key in ledger.excused}
    if lost := [key for key in missing if key not in ledger.lost]:
        yield f"{len(lost)} acknowledged events are missing, such as {lost[0]}"
    if doubled := [key for key in ledger.events if found[key] > 1]:
        yield f"{len(doubled)} events are there more than once, such as {doubled[0]}"
    if conflicted := rows(trial.shop, "SELECT call FROM events WHERE conflicted"):
        yield f"{len(conflicted)} events were taken to contradict themselves"


def _memories(trial, ledger):
    states = dict(rows(trial.shop, "SELECT id, state FROM memories"))
    if lost := set(ledger.notes.values()) - states.keys() - ledger.excused.keys():
        yield f"{len(lost)} acknowledged notes are missing"
    if back := [id_ for id_ in ledger.withdrawn if states.get(id_, "revoked") != "revoked"]:
        yield f"{len(back)} revoked memories are back, such as {back[0]}"
    taught = Counter(
        command.removeprefix("pip install ")
        for (command,) in rows(
            trial.shop,
            "SELECT atom FROM memories JOIN sources ON sources.memory = number"
            " JOIN revisions ON revisions.memory = number, json_each(body, '$.fix.steps')"
            " WHERE tier = 'recovery'",
        )
    )
    for module, keys in ledger.lessons.items():
        is_excused = any(name in ledger.excused for name in (module, *keys))
        if taught[module] > 1 or not (taught[module] or is_excused):
            yield f"the fix for {module} was learned {taught[module]} times"


def _hooks(trial, ledger):
    late = [seconds for seconds in ledger.seconds if seconds > HOSTS_DEADLINE_S]
    if late and trial.load.is_timed:
        yield f"{len(late)} hooks ran past their deadline, one for {max(late):.2f} s"
