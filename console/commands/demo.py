"""`demo`: the main loop for real, with a script in the place of the two agents."""

import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from msgspec import json

from ...protocol.errors import HardwonError
from ..client import Client
from ..install.hook_command import install_client, setup_for
from ..output import report, say
from ..system import clear_away, needed_environment

_FILES = {
    "app.py": 'from build_info import VERSION\n\nprint("shop", VERSION, "is ready")\n',
    "tools/stamp.py": 'import pathlib\n\npathlib.Path("build_info.py").write_text("VERSION = 7")\n',
    "tools/report.py": "import build_info\n\nprint(build_info.VERSION)\n",
}
_TIMED_RUNS = 15

Fields = dict[str, object]


@dataclass
class _Agent:
    """Runs a command, and reports it to the hook as its host would."""

    host: str
    session: str
    project: Path
    hook: list[str]
    seconds: float = 0  # That the last hook took.

    def run(self, command: str) -> tuple[str, str]:
        """Returns the last line of its output, and the card if there is one."""
        done = subprocess.run(
            [sys.executable, "-B", *command.split()[1:]],
            cwd=self.project,
            env=needed_environment() | {"PYTHONPATH": "."},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        event, fields = self._as_the_host_says(done.returncode, done.stdout)
        fields |= {"hook_event_name": event, "session_id": self.session, "cwd": str(self.project)}
        fields |= {"tool_name": "Bash", "tool_input": {"command": command}}
        printed, self.seconds = _timed([*self.hook, event], json.encode(fields))
        card = json.decode(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""
        return done.stdout.strip().rpartition("\n")[2], card

    def _as_the_host_says(self, code: int, output: str) -> tuple[str, Fields]:
        if self.host == "codex":
            return "PostToolUse", {"tool_response": output}
        if code:
            return "PostToolUseFailure", {"error": f"Exit code {code}\n{output}"}
        return "PostToolUse", {"tool_response": {"stdout": output}}


def _timed(command: list[str], payload: bytes) -> tuple[bytes, float]:
    began = time.perf_counter()
    done = subprocess.run(command, input=payload, env=needed_environment(), capture_output=True)
    return done.stdout, time.perf_counter() - began


def demo(args: Namespace) -> None:
    if args.keep:
        Path(args.keep).mkdir()
        home, project = _play_in(args, Path(args.keep))
        look = f"cd {shlex.quote(str(project))}; HARDWON_HOME={shlex.quote(str(home))} hardwon web"
        say(args, f"To look at it: {look}")
        return
    with tempfile.TemporaryDirectory(prefix="hardwon-demo-") as scratch:
        _play_in(args, Path(scratch))
    say(args, "Nothing is left behind. To use it: hardwon install")


def _play_in(args: Namespace, folder: Path) -> tuple[Path, Path]:
    home, project = (folder / "data").resolve(), (folder / "shop").resolve()
    home.mkdir(mode=0o700)
    (project / ".git").mkdir(parents=True)
    for name, text in _FILES.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    client = Client(home, str(project))
    try:
        _play(args, client, project)
    finally:
        client.stop()
        if not args.keep:
            clear_away(home)
    return home, project


def _play(args: Namespace, client: Client, project: Path) -> None:
    def act(agent: _Agent, command: str) -> str:
        output, card = agent.run(command)
        say(args, f"   $ {command}", *([f"     {output}"] if output else []))
        return card

    install_client(client.home)
    client.status()
    say(args, "1. In Claude Code, an agent meets an error and works out the fix.")
    first = _Agent(
        "claude-code", "first", project, setup_for(client.home, "claude-code").clients[0]
    )
    for command in ("python app.py", "python tools/stamp.py", "python app.py"):
        act(first, command)
    client.settle()

    say(
        args,
        "",
        "2. Later the generated file is gone. In Codex, another command meets the same error.",
    )
    (project / "build_info.py").unlink()
    hook = setup_for(client.home, "codex").clients[0]
    if not (card := act(_Agent("codex", "second", project, hook), "python tools/report.py")):
        raise HardwonError("The demo got no card, which is a fault in Hardwon. Please report it.")
    say(args, "", "3. The hook answers at once, and the agent reads this beside the error:", "")
    say(args, *(f"   {line}" for line in card.split("\n")))

    client.settle()
    hook_ms, bare_ms = _time_the_hook(project, hook)
    report(
        args,
        {"card": card, "hook_ms": hook_ms, "bare_python_ms": bare_ms},
        "",
        f"That hook takes {hook_ms:.1f} ms, {hook_ms / bare_ms:.1f} times a bare Python start "
        f"(medians of {_TIMED_RUNS} runs).",
        "The commands, the hook and the supervisor were real; a script stood in for the agents.",
    )


def _time_the_hook(project: Path, hook: list[str]) -> tuple[float, float]:
    # These come first. After a hook the supervisor is at work, which would slow them down.
    bare = [_timed([*hook[:3], "-c", "pass"], b"")[1] for _ in range(_TIMED_RUNS)]
    hooks: list[float] = []
    for number in range(_TIMED_RUNS):
        agent = _Agent("codex", f"timed-{number}", project, hook)  # Each gets the card afresh.
        agent.run("python tools/report.py")
        hooks.append(agent.seconds)
    return statistics.median(hooks) * 1000, statistics.median(bare) * 1000
