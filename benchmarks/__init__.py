"""Measurements, with their targets. They drive the installed product as the tests do."""

import json
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.lab import Lab, eventually


@contextmanager
def scratch_project():
    with tempfile.TemporaryDirectory(prefix="hardwon-") as root:
        lab = Lab(Path(root).resolve())
        try:
            yield lab.project()
        finally:
            lab.close()


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def rows(file):
    return [json.loads(line) for line in file.read_text("utf-8").split("\n") if line]


@contextmanager
def loaded(folder, semantic):
    """A project with the folder's notes, all indexed, and the key of each id."""
    with scratch_project() as shop:
        if semantic:
            shop.switch_on_semantic()
        key_of = {id_: key for key, id_ in shop.load(*rows(folder / "notes.jsonl")).items()}
        shop.cli("jobs", "run")
        eventually(lambda: not shop.cli("jobs")["jobs"], limit_s=600)
        yield shop, key_of
