"""Processes are killed, or frozen, at random moments."""

import os
import signal
import time
from typing import get_args

from hardwon.bridges import hook_client
from hardwon.protocol.settings import Actors

from ..lab import eventually
from . import processes

_KILLS_A_STEP = 100


def _listens(lab, actor):
    try:
        hook_client.dial(f"{hook_client.socket_folder(str(lab.data))}/{actor}", 1).close()
    except OSError:
        return False
    return True


def _kill_sometime(trial, actor=None):
    """One in four falls in the start, and the others in the work. Only the load starts the next."""
    lab = trial.lab
    eventually(lambda: processes.serving(lab, actor), limit_s=120)
    if trial.random.random() > 0.25:
        eventually(lambda: _listens(lab, actor or "gateway"), limit_s=120)
    time.sleep(trial.random.uniform(0, 0.5))
    processes.kill(lab, eventually(lambda: processes.serving(lab, actor), limit_s=120))


def kills(trial, count):
    for done in range(0, count, _KILLS_A_STEP):
        with trial.load.running():
            for _ in range(step := min(_KILLS_A_STEP, count - done)):
                _kill_sometime(trial)
        yield f"{done + step} so far"


def freeze(trial):
    with trial.load.running():
        for _ in range(trial.size(5, 1)):
            trial.work()
            os.kill(pid := trial.shop.status().pid, signal.SIGSTOP)
            try:
                trial.load.wait(hooks=2 * trial.load.agents)
            finally:
                os.kill(pid, signal.SIGCONT)
    yield ""


def own_process(trial):
    actors = get_args(get_args(Actors)[0])
    for actor in trial.each(actors):
        trial.lab.configure(f'own_process = ["{actor}"]')
        with trial.load.running():
            for _ in range(trial.size(6, 1)):
                _kill_sometime(trial, actor)
            trial.work()
            child = eventually(lambda actor=actor: processes.serving(trial.lab, actor))
            _kill_sometime(trial)
            eventually(lambda child=child: child not in processes.of(trial.lab))
        yield actor
