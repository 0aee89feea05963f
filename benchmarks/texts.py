"""Text to measure with: generated words, and real logs, source and prose."""

import ast
import itertools
import random
import sysconfig
from functools import cache
from pathlib import Path

from tests.lab import missing

from . import rows

rng = random.Random(1)
WORDS = ["".join(rng.choices("abcdefghiklmnoprstuvw", k=rng.randint(3, 9))) for _ in range(30_000)]
ZIPF = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
LOGS = [row["text"] for row in rows(Path(__file__).parent / "errors/held-out/queries.jsonl")]


def text(words):
    return " ".join(rng.choices(WORDS, cum_weights=ZIPF, k=words))


def lines(characters):
    return "\n".join(text(8) for _ in range(characters // 55))


def notes(size):
    for n in range(size):
        error = {"error": missing(f"pkg_{n}")} if n % 4 == 0 else {}
        yield {"key": str(n), "title": text(6), "text": text(40)} | error


@cache
def _modules():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return [source for file in files if len(source := file.read_text("utf-8")) > 30_000]


def source(characters):
    """A stretch of Python's own library."""
    module = rng.choice(_modules())
    return module[(start := rng.randrange(len(module) - characters)) : start + characters]


@cache
def prose():
    """The docstrings of that library, as long as a prompt."""
    nodes = (node for module in _modules() for node in ast.walk(ast.parse(module)))
    said = (ast.get_docstring(node) for node in nodes if isinstance(node, ast.FunctionDef))
    return [each for each in said if each and 80 < len(each) < 500]
