"""The database, its WAL and files in the spool are damaged, while no supervisor runs."""

import time

from hardwon.bridges import hook_client

from ..faults import rows
from . import processes
from .invariants import happens

_WAL_HEADER = 32


def _overwrite(trial, file, start, length):
    with file.open("r+b") as open_file:
        open_file.seek(start)
        open_file.write(trial.random.randbytes(length))


def _work(trial):
    with trial.load.running():
        trial.work()


def _all_so_far(ledger):
    return {*ledger.events, *ledger.notes.values()}


def _revoke_a_note(trial):
    notes = trial.ledger.notes.items()
    module, id_ = next(note for note in notes if note[1] not in trial.ledger.withdrawn)
    trial.load.revoke(id_, module)


def _kept(trial, suffix=""):
    return [file.read_bytes() for file in trial.lab.data.glob(f"backups/*.db{suffix}")]


def database(trial):
    lab, ledger, file = trial.lab, trial.ledger, trial.lab.data / "hardwon.db"
    trial.instead(
        "What only the damaged file held is not in its successor. Then `status` must name the"
        " damage, the file must be kept, and a backup and all that was spooled must come through."
    )
    steps = [(p, r) for p in ("header", "events") for r in ("restore-backup", "doctor --fix")]
    for number, (part, remedy) in enumerate(trial.each(steps)):
        _work(trial)
        lab.ok("backup", str(backup := lab.root / f"backup-{number}.db"))
        saved = _all_so_far(ledger) if remedy == "restore-backup" else set()
        _revoke_a_note(trial)
        lab.stop()
        ((page,),) = rows(trial.shop, "SELECT rootpage FROM sqlite_schema WHERE name = 'events'")
        ((size,),) = rows(trial.shop, "PRAGMA page_size")
        start = 0 if part == "header" else (page - 1) * size
        _overwrite(trial, file, start, size)
        damaged, before = file.read_bytes(), _all_so_far(ledger)
        _work(trial)
        said = trial.said_by("status")
        is_named = "not a database" in said or "malformed" in said
        trial.expect(is_named, f"`status` does not name the damage: {said}")
        if part == "header":
            trial.expect(file.read_bytes() == damaged, "the damaged file was changed")
        else:
            before |= set(ledger.notes.values())  # Their tables still took them.
        ledger.excuse(before - saved, "only the damaged database held it")
        arguments = ["restore-backup", str(backup)] if saved else ["doctor", "--fix"]
        trial.said_by(*arguments)
        spot = slice(start, start + size)
        trial.expect(damaged[spot] in [each[spot] for each in _kept(trial)], "it was not kept")
        _work(trial)
        yield f"its {part}, then {remedy}"
        trial.load.add_notes(3)


def wal(trial):
    lab, ledger, file = trial.lab, trial.ledger, trial.lab.data / "hardwon.db-wal"
    trial.losses.add("damaged_wal")
    trial.instead(
        "The commits behind the damage are lost. Then `status` must say so, the WAL must be kept,"
        " all before it must be whole, and what was revoked in it must stay so."
    )
    for how in trial.each(["overwritten", "cut", "without its header"]):
        trial.load.add_notes(2)
        trial.shop.settle()
        lab.stop()  # So that all up to here is in the database itself.
        saved = _all_so_far(ledger)
        _work(trial)
        trial.shop.settle()
        sound = file.stat().st_size
        _revoke_a_note(trial)
        processes.kill(lab, trial.shop.status().pid)
        at = trial.random.randrange(_WAL_HEADER, sound)
        if how == "cut":
            with file.open("r+b") as open_file:
                open_file.truncate(at)
        else:
            _overwrite(trial, file, at if how == "overwritten" else 0, 100)
        damaged = file.read_bytes()
        ledger.excuse(_all_so_far(ledger) - saved, "only the damaged WAL held it")
        _work(trial)
        trial.expect("damaged WAL" in trial.said_by("status"), "`status` does not name the damage")
        trial.expect(damaged in _kept(trial, "-wal"), "the damaged WAL was not kept")
        (lab.data / "spool/lost-damaged_wal").unlink(missing_ok=True)
        yield how


def spool(trial):
    lab, ledger = trial.lab, trial.ledger
    trial.losses.add("unreadable")
    trial.instead("A damaged event is lost. Then `status` must count it, and no other may suffer.")
    damages = [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: trial.random.randbytes(len(data)),
        lambda data: data[:-40] + trial.random.randbytes(40),  # Only its payload.
    ]
    lab.stop()
    (launcher := lab.data / "launcher").rename(away := lab.root / "launcher")
    damaged = set()
    for damage in damages:
        trial.load.chat().start()
        before, chat = set(lab.spooled()), trial.load.chat()
        chat.start()
        for file in set(lab.spooled()) - before:
            damaged.add(file)
            file.write_bytes(damage(file.read_bytes()))
        ledger.excuse(chat.keys, "its file was damaged")
    sound = [file.read_bytes() for file in lab.spooled() if file not in damaged]
    away.rename(launcher)
    _work(trial)
    happens(lambda: not lab.spooled())
    counted = trial.shop.status().lost.get("unreadable", 0)
    for message in sound:  # As if each had reached the supervisor too, just before its deadline.
        deadline = time.monotonic() + 60
        hook_client.exchange(hook_client.connect(str(lab.data), deadline, list), message, deadline)
    is_right = len(damages) - len(ledger.late) <= counted <= len(damages)
    trial.expect(is_right, f"{len(damages)} were damaged, and {counted} counted")
    yield ""
