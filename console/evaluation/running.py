"""`eval run`: the runs that are still to be made, one after another."""

import os
import subprocess
import sys
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import asdict, replace

from ...actors.privacy.redactor import Redactor
from ...actors.privacy.rules import load_rules
from ...bridges.hook_client import take_lock
from ...protocol.errors import HardwonError
from .agent import Agent
from .folder import AFRESH, Folder
from .one_run import Runner
from .records import Attempt, Frozen, Slot
from .schedule import slots_of
from .scratch import Scratch

_NAMES = {
    "hardwon": "Hardwon's version",
    "program": "The agent's program",
    "model": "The model",
    "settings": "The way to the model, in the host's settings or the environment,",
    "sandbox": "The sandbox",
}


@contextmanager
def alone_in(folder: Folder) -> Generator[None]:
    if (lock := take_lock(str(folder.path))) is None:
        raise HardwonError(f"{folder.path} is being run already. Wait for that to end.")
    try:
        yield
    finally:
        os.close(lock)


def refuse_drift(frozen: Frozen, agent: Agent) -> None:
    then, now = asdict(frozen.subject), asdict(agent.subject())
    for key, name in _NAMES.items():
        if then[key] != now[key]:
            is_a_hash = key == "settings" or (key == "program" and frozen.terms.command)
            change = "" if is_a_hash else f", from {then[key]!r} to {now[key]!r}"
            raise HardwonError(f"{name} has changed since it was frozen{change}. {AFRESH}")


def take_mending(folder: Folder, frozen: Frozen, agent: Agent) -> Frozen:
    """If the very first run was turned away, a login or another model is the remedy, and no drift.

    Nothing has been measured, so no figure can be of the old subject.
    """
    attempts = folder.attempts(frozen)
    is_stuck = attempts and attempts[-1].ending == "refused" and not any(a.counts for a in attempts)
    if not is_stuck or (subject := agent.subject()) == frozen.subject:
        return frozen
    frozen = folder.seal(replace(frozen, subject=subject, hash=""))
    for attempt in attempts:
        folder.save(replace(attempt, frozen=frozen.hash))
    return frozen


def pending(frozen: Frozen, attempts: Sequence[Attempt]) -> list[Slot]:
    done = {each.number for each in attempts if each.counts}
    return [slot for slot in slots_of(frozen) if slot.number not in done]


def _compile_our_parts() -> None:
    """Some installers leave that to the first use. Confined runs would each pay for it anew."""
    modules = ("mcp", "hardwon.bridges.mcp.server", "hardwon.console.commands.install")
    if not all(spec and os.path.exists(spec.cached or "") for spec in map(find_spec, modules)):
        subprocess.run([sys.executable, "-I", "-c", f"import {', '.join(modules)}"], check=False)


def run_pending(folder: Folder, frozen: Frozen, agent: Agent, tokens: int) -> Iterator[Attempt]:
    runner = Runner(folder, frozen, agent, Redactor(load_rules()))
    attempts = folder.attempts(frozen)
    for left in (each for each in attempts if each.scratch):
        runner.tidy(left, Scratch(Path(left.scratch)))
    if frozen.terms.host:
        _compile_our_parts()
    made, spent = Counter(each.number for each in attempts), 0
    for place, slot in enumerate(pending(frozen, attempts)):
        if spent >= tokens:
            raise HardwonError(f"It stopped after {spent:,} tokens. To go on, run it again.")
        if place and slot.number % 2 and not frozen.terms.command:  # Hosts update themselves.
            refuse_drift(frozen, agent)
        attempt = runner.run(slot, made[slot.number] + 1)
        if attempt.ending == "refused":
            advice = (
                f" {agent.worker.login_advice}" if agent.worker and not attempt.tool_calls else ""
            )
            raise HardwonError(
                f"Run {slot.number} was turned away: {attempt.reason.rstrip('.')}. Mend that and "
                f"run this again, which goes on there.{advice}"
            )
        spent += attempt.worker_tokens or 0
        yield attempt
