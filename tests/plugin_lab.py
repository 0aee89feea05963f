"""Run a host's plugin under plain Node, with a fake host before it and a fake client behind it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hardwon.bridges.hosts import HOSTS
from hardwon.bridges.settings.files import Draft
from hardwon.protocol.bridge import Setup

from .stories.plugins import PAYLOADS

GENERATIONS = {
    "dsh": ("dsh", "dsh", ".dsh/hardwon/index.mjs"),
    "opencode1": ("opencode", "opencode/v1", ".config/opencode/plugins/hardwon.js"),
    "opencode2": ("opencode", "opencode/v2", ".config/opencode/plugins/hardwon.js"),
}
_CLIENT = """
import json, sys, time
payload = sys.stdin.buffer.read()
with open(sys.argv[1], "a") as log:
    print(json.dumps([sys.argv[2:], json.loads(payload)]), file=log)
"""


def move_home(monkeypatch, home):
    monkeypatch.setenv("HOME", str(home))
    moving = ("DSH_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "OPENCODE_CONFIG_DIR", "OPENCODE_DB")
    for name in moving:
        monkeypatch.delenv(name, raising=False)
    return home


def configure(host, clients=(["fast"], ["slow"]), guard=False, project=None):
    """With no clients, uninstall. Returns the changes."""
    draft = Draft()
    setup = clients and Setup(Path("/data"), clients, ["/it's $mine/记忆", 'm"cp'], guard)
    HOSTS[host].configure(draft, setup, project)
    draft.commit()
    return draft.changes


class Plugin:
    def __init__(self, generation, home):
        self.generation, self.home = generation, home
        self.host, folder, file = GENERATIONS[generation]
        self.payloads, self.file = PAYLOADS / folder, home / file
        self.log = home / 'it\'s "$mine" `记忆` \\ \u2028.log'

    def records(self, pattern="0*"):
        files = sorted(self.payloads.glob(f"from-host/{pattern}.json"))
        return [json.loads(file.read_text("utf-8")) for file in files]

    def client(self, then=""):
        return [sys.executable, "-I", "-S", "-c", _CLIENT + then, str(self.log)]

    def play(self, records, first=None, second=None, guard=False):
        """What the host goes on with after each record."""
        if not (node := shutil.which("node")):
            pytest.skip("needs Node")
        self.log.write_text("")
        configure(self.host, (first or self.client(), second or ["/no/such/client"]), guard)
        module = shutil.copy(self.file, self.home / "plugin.mjs")
        done = subprocess.run(
            [node, Path(__file__).with_name("fake_host.mjs"), self.generation, module],
            input=json.dumps(records).encode(),
            env={},
            capture_output=True,
            timeout=60,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def sent(self):
        """The arguments and the payload of each run of the client."""
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def seen(self):
        translate = HOSTS[self.host].translate
        return [o for args, payload in self.sent() for o in translate(args[0], json.dumps(payload))]
