"""The disk is full, or cannot be written to. The mounts are in a namespace of the campaign's own."""

import os
import resource
import shutil
import subprocess
from contextlib import contextmanager, suppress

from hardwon.actors.runtime.supervisor import REST_S

from ..lab import eventually
from . import processes
from .invariants import happens, recorded
from .trial import Unfit

NAMESPACE = ["unshare", "--user", "--map-root-user", "--mount"]
IN_NAMESPACE = "HARDWON_FAULTS_IN_NAMESPACE"
_FAILED_WRITE = "gateway failed: disk I/O error"


def _mount(*arguments):
    if not os.environ.get(IN_NAMESPACE):
        raise Unfit("it needs a mount namespace; size-limit stands in for it")
    subprocess.run(["mount", *arguments], check=True)


@contextmanager
def _mounted(folder, *arguments):
    _mount(*arguments, folder)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def _kill(trial):
    if pid := processes.serving(trial.lab):
        processes.kill(trial.lab, pid)


def _copy(source, target):
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("run"), dirs_exist_ok=True)


def _fill(file, room):
    with suppress(OSError), file.open("wb", buffering=0) as ballast:
        while ballast.write(bytes(2**20)):
            pass
    os.truncate(file, max(file.stat().st_size - room, 0))


def full_disk(trial):
    lab, ledger = trial.lab, trial.ledger
    lab.stop()
    _copy(lab.data, copy := lab.root / "copy")
    trial.losses.add("disk_full")
    trial.instead(
        "With no room even in the spool, an event is lost. Then `status` must count each of them."
    )
    with _mounted(lab.data, "-t", "tmpfs", "-o", "size=64m,mode=700", "tmpfs"):
        _copy(copy, lab.data)
        for room in trial.each([20_000, 0, 300_000]):
            with trial.load.running():
                trial.work()
                first = len(ledger.events)
                _fill(ballast := lab.data / "ballast", room)
                trial.work()
                trial.work()
                _kill(trial)  # The next must start on a full disk.
                trial.work()
            ledger.excuse(ledger.events[first:], "the disk was full")
            ballast.unlink()
            is_settled = happens(
                lambda: (status := trial.status()) and not status.pending, 60 + REST_S
            )
            trial.expect(is_settled, "it does not go on by itself once there is room")
            lost = set(ledger.events[first:]) - recorded(trial.shop).keys()
            lost = {key for key in lost if key not in ledger.late}
            counted = trial.shop.status().lost.get("disk_full", 0)
            trial.expect(counted >= len(lost), f"{len(lost)} were lost, and {counted} counted")
            (lab.data / "spool/lost-disk_full").unlink(missing_ok=True)
            yield f"{room:,} bytes left"
        lab.stop()
        _copy(lab.data, copy)
    _copy(copy, lab.data)  # The short form is checked only now.


def size_limit(trial):
    """No file of the supervisor can grow, but the hooks can spool. So nothing may be lost."""
    unlimited = resource.RLIM_INFINITY
    with trial.load.running():
        for _ in range(trial.size(3, 1)):
            trial.lab.stop()  # An older WAL may begin again, and then never grow to the limit.
            trial.work()
            pid = eventually(trial.status).pid
            size = (trial.lab.data / "hardwon.db-wal").stat().st_size
            limit = size + trial.random.randrange(60_000)
            before = trial.log().count(_FAILED_WRITE)
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (limit, unlimited))
            is_met = happens(lambda before=before: trial.log().count(_FAILED_WRITE) > before)
            trial.expect(is_met, "the limit was never met")
            trial.work()
            with suppress(ProcessLookupError):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    yield ""


def read_only(trial):
    lab, ledger = trial.lab, trial.ledger
    trial.instead(
        "With nowhere to write, an event is lost and cannot be counted. Then `status` must say why."
    )
    with trial.load.running():
        trial.work()
    first = len(ledger.events)
    with _mounted(lab.data, "--bind", "-o", "ro", lab.data), trial.load.running():
        trial.work()  # The supervisor keeps the files that it has open.
        _kill(trial)
        trial.work()
        said = trial.said_by("status")
        trial.expect("Read-only file system" in said, f"`status` does not say why: {said}")
    ledger.excuse(ledger.events[first:], "the folder was read-only")
    with trial.load.running():
        trial.work()
    yield ""
