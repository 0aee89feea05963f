"""One run: its folders are made, the agent works, the work is checked, and all is removed."""

import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import asdict, replace

from ...actors.files import replace_file
from ...actors.privacy.redactor import Redactor
from ...bridges.answers import is_notice
from ...bridges.headless import Run
from ...bridges.headless.texts import last_words
from ...protocol import paths
from ...protocol.errors import HardwonError
from ...protocol.settings import settings_file
from ...protocol.text import one_line, plain
from ...protocol.worker import Work
from ...storage import opening, snapshots
from ..home import database_file, own_command
from . import keys, logins, processes
from .agent import Agent
from .checking import check
from .folder import Folder
from .records import Attempt, Ending, Frozen, Slot, Task
from .scratch import PREFIX, Scratch, check_out, scratch

_KEPT_OUTPUT = 2**18  # Bytes, of the end of each stream.
_MOST_ATTEMPTS = 3  # Then an error that reads like the service's is taken for the run's own.
_IDLE_S = 60  # Beyond a run's limit, for a supervisor that a kill of this process has left.


@dataclass
class Runner:
    folder: Folder
    frozen: Frozen
    agent: Agent
    redactor: Redactor

    def run(self, slot: Slot, number: int) -> Attempt:
        """It is on record before it begins, so no attempt can go unseen."""
        (task,) = (task for task in self.frozen.tasks if task.name == slot.task)
        self.folder.verify(self.frozen, task)
        place = Scratch.new()
        attempt = Attempt(**asdict(slot), frozen=self.frozen.hash, attempt=number, at=time.time())
        try:
            self.folder.save(attempt := replace(attempt, scratch=str(place.path)))
            self._prepare(task, slot, place)
            worked = self._work(task, attempt, place)
            # Work that Ctrl-C keeps from its check would else stay unknown for good.
            is_decided = worked.ending in ("timed out", "refused")
            self.folder.save(attempt := worked if is_decided else replace(worked, ending="running"))
            if worked.counts:
                self.folder.save(attempt := self._judge(task, worked, place))
        finally:
            with processes.undisturbed():
                attempt = self.tidy(attempt, place)
        return attempt

    def tidy(self, attempt: Attempt, place: Scratch) -> Attempt:
        """Also after a kill."""
        if attempt.ending == "running":
            attempt = replace(attempt, ending="interrupted", reason="it was cut off")
        if place.path.name.startswith(PREFIX) and place.path.is_dir():
            logins.share_renewals(self.agent.service.logins, place.home)
            place.remove()
        self.folder.save(attempt := replace(attempt, scratch=""))
        return attempt

    def _prepare(self, task: Task, slot: Slot, place: Scratch) -> None:
        """The control has no Hardwon at all, so whatever that costs counts against memory."""
        check_out(self.folder.tree(task.repository), place.work)
        logins.lend(self.agent.service.logins, place.home)
        if slot.arm == "without":
            return
        shutil.copyfile(self.folder.memory, database_file(place.data))
        with closing(opening.connect(database_file(place.data))) as db:
            snapshots.settle_in(db, task.project, paths.real(str(place.work)))
        idle_s = self.frozen.terms.seconds + _IDLE_S
        settings_file(place.data).write_text(f"idle_exit_s = {idle_s}\n")
        if host := self.frozen.terms.host:
            _hardwon(place, "install", host)
        # This starts the supervisor, which in daily use runs already. It comes last, since an
        # installation replaces one that runs, and a hook in the sandbox may fail to start another.
        _hardwon(place, "status")

    def _work(self, task: Task, attempt: Attempt, place: Scratch) -> Attempt:
        argv, environment, text = self.agent.launch(task.prompt, self.frozen.subject, place)
        environment = {**environment, "HARDWON_DISABLED": str(int(attempt.arm == "without"))}
        secrets = keys.secrets_in(self.agent.service, self.agent.passed)
        with logins.in_step(self.agent.service.logins, place.home):
            began = time.monotonic()
            seen = processes.run(argv, environment, place.work, self.frozen.terms.seconds, text)
            seconds = round(time.monotonic() - began, 3)
        work = self.agent.read(seen)
        ending, reason = _ending(seen, work, attempt.attempt)
        said = b"\n".join([seen.out[-_KEPT_OUTPUT:], seen.err[-_KEPT_OUTPUT:]])
        log = self._clean(keys.without(secrets, said.decode(errors="replace")))
        replace_file(self.folder.file_of(attempt).with_suffix(".log"), log.encode())
        return replace(
            attempt,
            ending=ending,
            reason=one_line(self._clean(keys.without(secrets, reason)), 300),
            outcome="fail" if ending == "timed out" else "unknown",
            seconds=seconds,
            tool_calls=work.tool_calls,
            worker=work.usage,
            model=one_line(self._clean(work.model), 200),
            is_scripted=work.is_scripted,
        )

    def _judge(self, task: Task, attempt: Attempt, place: Scratch) -> Attempt:
        place.stop()
        attempt = _with_use(attempt, database_file(place.data), task.project)
        if attempt.ending == "timed out":
            return attempt
        self.folder.verify(self.frozen, task)
        with scratch() as apart:
            outcome, why = check(self.folder, task, place.work, apart.work, self.agent.sandbox)
        reasons = [attempt.reason] if attempt.ending == "failed" else []
        if why:
            reasons.append(self._clean(why))
        return replace(attempt, outcome=outcome, reason=one_line("; ".join(reasons), 400))

    def _clean(self, text: str) -> str:
        """With the secrets as they are now, since a login may have been renewed."""
        secrets = keys.secrets_in(self.agent.service, self.agent.passed)
        return self.redactor.redact(plain(keys.without(secrets, text)))[0]


def _ending(seen: Run, work: Work, attempt: int) -> tuple[Ending, str]:
    why = work.error or last_words(seen)
    if not seen.started or seen.status in (126, 127) or seen.err.startswith(b"bwrap: "):
        return "refused", f"it could not be started: {why}"
    if seen.flooded:
        return "failed", f"it printed over {processes.LARGEST_OUTPUT >> 20} MiB, and was ended"
    # A command that tells nothing of its calls may have done any work.
    is_idle, may_wait = work.tool_calls == 0 and not work.usage, attempt < _MOST_ATTEMPTS
    if seen.status is None and is_idle and may_wait:  # Hosts try a dead service for ever.
        return "refused", f"the time ran out before any work{why and ': '}{why}"
    if seen.status is None:
        return "timed out", "the time ran out"
    if seen.status == 0:
        return "finished", ""
    if is_idle or (is_notice(work.error) and may_wait):
        return "refused", why or f"it exited with {seen.status} before any work"
    return "failed", f"it exited with {seen.status}{why and ': '}{why}"


def _with_use(attempt: Attempt, database: Path, project: int) -> Attempt:
    if attempt.arm == "without":
        return replace(attempt, admin_tokens=0)
    with suppress(sqlite3.Error), closing(opening.connect(database)) as db:
        events, cards, late, hook_ms = snapshots.use_of(db)
        attempt = replace(attempt, events=events, cards=cards, late=late, hook_ms=tuple(hook_ms))
        return replace(attempt, admin_tokens=snapshots.admin_tokens(db, project))
    return attempt


def _hardwon(place: Scratch, *words: str) -> None:
    """In a process of its own, so that it and the supervisor know only the run's home."""
    done = subprocess.run(
        [*own_command(), *words, "--json"],
        env=place.environment,
        cwd=place.work,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode:
        why = one_line(done.stderr.decode(errors="replace"), 300)
        raise HardwonError(f"`hardwon {words[0]}` failed in a run's home: {why}")
