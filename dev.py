"""Set up this checkout, then run something in it. It needs nothing but Python.

    python3 dev.py demo           the demo
    python3 dev.py test [ARG...]  the tests; arguments go to pytest
    python3 dev.py lint           ruff and pyright
    python3 dev.py bench          the benchmarks
    python3 dev.py docs           write docs/reference.md anew
    python3 dev.py uv ARG...      uv itself

All that it installs lands in .tools and .venv here. If this Python is one that Hardwon does not
support, uv finds or downloads one that it does.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"  # Of a virtual environment.
TASKS = {
    "demo": [["run", "--no-dev", "hardwon", "demo"]],
    "test": [["run", "pytest", "-n", "auto"]],
    "lint": [["run", "ruff", "check"], ["run", "ruff", "format", "--check"], ["run", "pyright"]],
    "bench": [
        ["run", "python", "-m", f"benchmarks.{name}"]
        for name in ("recall", "speed", "history", "web", "skills", "team")
    ],
    "docs": [["run", "python", "-m", "docs.reference"]],
    "uv": [[]],
}


def find_uv() -> str:
    tools = ROOT / ".tools"
    folders = os.pathsep.join([str(tools / SCRIPTS), str(tools / "bin")])
    if found := shutil.which("uv") or shutil.which("uv", path=folders):
        return found
    print("Installing uv into .tools", file=sys.stderr)
    # Some systems ship Python with pip and no venv, and others the other way round.
    for steps in (
        [[sys.executable, "-m", "venv", tools], [tools / SCRIPTS / "pip", "install", "-q", "uv"]],
        [[sys.executable, "-m", "pip", "install", "-q", "--upgrade", "--target", tools, "uv"]],
    ):
        worked = all(subprocess.run(step).returncode == 0 for step in steps)
        if worked and (found := shutil.which("uv", path=folders)):
            return found
    sys.exit("Could not install uv. Install Python's venv module, or uv itself, and try again.")


def main() -> int:
    task, *more = sys.argv[1:] or [""]
    if task not in TASKS:
        sys.exit(__doc__)
    uv = find_uv()
    for arguments in TASKS[task]:
        if status := subprocess.run([uv, *arguments, *more], cwd=ROOT).returncode:
            return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
