"""Imports follow the layers, and no actor knows another."""

import ast
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from hardwon.protocol.messages import ActorName

ROOT = Path(__file__).parents[1]
LAYERS = ["protocol", "storage", "actors", "bridges", "console"]
ACTORS = set(get_args(ActorName))
SOURCES = [file.relative_to(ROOT) for layer in LAYERS for file in (ROOT / layer).rglob("*.py")]


def imports_of(file):
    for node in ast.walk(ast.parse((ROOT / file).read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            package = [*file.parts[: -node.level], *(node.module.split(".") if node.module else [])]
            yield from ([*package, name.name] for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.module.startswith("hardwon"), "source files import relatively"


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_none_above_it(layer):
    used = {name[0] for file in SOURCES if file.parts[0] == layer for name in imports_of(file)}
    assert used and used <= set(LAYERS[: LAYERS.index(layer) + 1])


FIRST_IMPORTS = """
import importlib, sys

for name in sys.argv[1:]:
    for loaded in [each for each in sys.modules if each.startswith("hardwon.")]:
        del sys.modules[loaded]
    importlib.import_module(name)
"""


def test_each_command_can_be_the_first_import():
    """Most tests fork the program with all imported, which would hide a cycle."""
    files = (ROOT / "console/commands").glob("*.py")
    names = [f"hardwon.console.commands.{file.stem}" for file in files]
    subprocess.run([sys.executable, "-c", FIRST_IMPORTS, *names], check=True)


def test_only_the_console_imports_an_actor():
    for file in (file for file in SOURCES if file.parts[0] != "console"):
        used = {name[1] for name in imports_of(file) if name[0] == "actors"}
        assert used & ACTORS <= {file.with_suffix("").parts[1]}, file
