"""Where the commands of a test case run: in bubblewrap, in Seatbelt, or with neither."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from glob import glob
from pathlib import Path

import trio

from ...protocol.errors import HardwonError
from ...protocol.runs import Exit, SandboxName
from ...protocol.text import one_line
from ..headless import running
from . import confinement
from .tool_chains import real, rustup_home

LARGEST_OUTPUT = 4 * 2**20  # Bytes. A command that prints more is ended.
_PROBE_S = 20
_ON_WINDOWS = ("SYSTEMROOT", "COMSPEC", "PATHEXT")  # Little starts there without them.


def find_sandbox(hidden: Sequence[Path]) -> "Shell":
    """It is tried, since a container or a security module may forbid what is installed."""
    hidden = [real(folder) for folder in hidden]
    name, program = (
        ("seatbelt", "/usr/bin/sandbox-exec")
        if sys.platform == "darwin"
        else ("bubblewrap", shutil.which("bwrap") or shutil.which("bwrap", path=os.defpath) or "")
    )
    sandbox = Shell(name, program, hidden)
    return sandbox if os.path.isabs(program) and sandbox.works() else Shell("none")


@dataclass
class Shell:
    name: SandboxName
    program: str = ""
    hidden: Sequence[Path] = ()

    def works(self) -> bool:
        try:
            with tempfile.TemporaryDirectory() as scratch:
                folder = real(scratch)
                argv, environment = self._order(": > made", folder, folder, ())
                subprocess.run(
                    argv,
                    env=environment,
                    cwd=folder,
                    input=b"",
                    capture_output=True,
                    timeout=_PROBE_S,
                )
                return (folder / "made").exists()
        except (OSError, subprocess.TimeoutExpired):
            return False

    async def run(self, command: str, folder: Path, path: Sequence[str], limit_s: float) -> Exit:
        # Beside the folder, so that whoever removes that also removes what a kill has left.
        with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as home:
            argv, environment = await trio.to_thread.run_sync(
                self._order, command, real(folder), real(home), path
            )
            deadline = trio.current_time() + limit_s
            seen = await running.run(argv, environment, folder, deadline, largest=LARGEST_OUTPUT)
        said = seen.err.decode(errors="replace")
        if said.startswith(("bwrap: ", "sandbox-exec: ")) or (said and not seen.started):
            raise HardwonError(f"A command could not be started: {one_line(said, 200)}")
        output = (seen.out + seen.err)[:LARGEST_OUTPUT].decode(errors="replace")
        if seen.flooded:
            return Exit(None, f"{output}\n[ended: it printed over {LARGEST_OUTPUT // 2**20} MiB]")
        return Exit(seen.status, output)

    def _order(
        self, command: str, folder: Path, home: Path, path: Sequence[str]
    ) -> tuple[list[str], dict[str, str]]:
        path = [each for each in path if os.path.isabs(each)] or os.defpath.split(os.pathsep)
        within, temporary, argv = folder, home, _in_a_shell(command)
        if self.name == "bubblewrap":
            argv = [self.program, *confinement.bubblewrap(folder, path, self.hidden), *argv]
            within, home, temporary = Path(confinement.WORK), Path(confinement.HOME), Path("/tmp")
        elif self.name == "seatbelt":
            argv = [self.program, *confinement.seatbelt([folder, home], path, self.hidden), *argv]
        environment = {
            "PATH": os.pathsep.join(path),
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "TERM": "dumb",
            "NO_COLOR": "1",
            # A file that is edited within a second, to the same size, would run as it was before.
            "PYTHONDONTWRITEBYTECODE": "1",
            "RUSTUP_HOME": str(rustup_home()),
            # Or git would find the repository that the data folder may lie in.
            "GIT_CEILING_DIRECTORIES": str(folder.parent),
            "HOME": str(home),
            "TMPDIR": str(temporary),
        }
        # An editable install leads to the original, which is hidden, or else is not what changed.
        if any(os.path.exists(folder / name) for name in ("pyproject.toml", "setup.py")):
            environment["PYTHONPATH"] = os.pathsep.join(map(str, (within / "src", within)))
        if sys.platform == "win32":
            environment |= {name: os.environ.get(name, "") for name in _ON_WINDOWS}
            environment |= dict.fromkeys(("USERPROFILE", "TEMP", "TMP"), str(home))
        return argv, environment


def _in_a_shell(command: str) -> list[str]:
    """Its errors go to its output, in order. What is left on the error stream is the sandbox's."""
    if sys.platform == "win32":
        git = shutil.which("git")  # The `bash` on PATH is WSL's as a rule.
        bash = glob(os.path.join(os.path.dirname(git), "..", "bin", "bash.exe")) if git else []
        return [bash[0], "-c", command] if bash else [os.environ["COMSPEC"], "/d", "/c", command]
    shell = "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"
    return ["/bin/sh", "-c", 'exec "$0" -c -- "$1" 2>&1', shell, command]
