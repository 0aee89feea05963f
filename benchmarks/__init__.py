"""Measurements, with their targets. They drive the installed product as the tests do."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.lab import Lab


@contextmanager
def scratch_project():
    with tempfile.TemporaryDirectory(prefix="hardwon-") as root:
        lab = Lab(Path(root).resolve())
        try:
            yield lab.project()
        finally:
            lab.close()
