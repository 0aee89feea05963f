"""Real agent hosts, run headless on a scripted model. It needs Linux and `install-hosts DIR`."""

import json
import os
import subprocess
import sys
from pathlib import Path

from .hosts import HOSTS, ROOT

__all__ = ["HOSTS", "play"]


def play(host, home, project, turns, options=None):
    """Run one conversation, and return each request of the agent's loop as JSON text.

    A turn has a `prompt` and `steps`, as in model.py. It is one process, and later turns resume
    the first. The result of step N, with any card, is in request N + 1. `options` take the place
    of the host's `usual_options`. The host gets a clean environment and a network that has only
    loopback, but its commands really run, with no sandbox and no approval.
    """
    logs = Path(home).with_name(f"{host}-logs")
    story = {"host": host, "home": home, "project": project, "logs": logs, "turns": turns}
    alone = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    alone += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    done = subprocess.run(
        [*alone, sys.executable, "-m", f"{__name__}.drive"],
        input=json.dumps(story | {"options": options}, default=str),
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    requests = map(json.loads, (logs / "requests.jsonl").read_text().splitlines())
    return [json.dumps(request["body"]) for request in requests if not request["side"]]
