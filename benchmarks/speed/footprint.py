"""What Hardwon takes on disk."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .. import scratch_project
from .under_load import send_events

ROOT = Path(__file__).parents[2]
EVENTS, MOST_KB, MOST_MB = 4_000, 3, 100


def size_of(folder):
    return sum(file.lstat().st_size for file in folder.rglob("*") if not file.is_dir())


def disk_per_event(sheet):
    with scratch_project() as shop:
        shop.status()
        shop.lab.stop()
        before = size_of(shop.lab.data)
        send_events(shop, EVENTS, 2_048)
        shop.settle()
        shop.lab.stop()
        each = (size_of(shop.lab.data) - before) / EVENTS
    sheet.note("disk per event with 2 kB of output", each / 1024, "kB", MOST_KB)


def default_installation(sheet):
    """With no extra, and compiled, as it is after some use."""
    with tempfile.TemporaryDirectory() as folder:
        clone, venv, uv = (
            Path(folder, "clone"),
            Path(folder, "venv"),
            [sys.executable, ROOT / "dev.py", "uv"],
        )
        shutil.copytree(
            ROOT, clone, ignore=shutil.ignore_patterns(".*", "*.egg-info", "__pycache__")
        )
        subprocess.run([*uv, "venv", "-q", "--python", sys.executable, venv], check=True)
        subprocess.run(
            [*uv, "pip", "install", "-q", "--compile-bytecode", "--python", venv, clone], check=True
        )
        sheet.note("default installation", size_of(venv) / 2**20, "MB", MOST_MB)
