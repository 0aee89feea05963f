"""Right or silent, through the hook: `python -m benchmarks.recall [FOLDER ...]`.

Each folder holds `notes.jsonl` and `queries.jsonl`. A query with a relevant note must get that
note's card, and any other must get none.
"""

import json
import sys
from pathlib import Path

from tests.lab import ids

from . import scratch_project


def rows(file):
    return [json.loads(line) for line in file.read_text("utf-8").split("\n") if line]


def measure(folder):
    queries = rows(folder / "queries.jsonl")
    with scratch_project() as shop:
        key_of = {id_: key for key, id_ in shop.load(*rows(folder / "notes.jsonl")).items()}
        cards = [shop.chat().fails(query["command"], query["text"]) for query in queries]
    missed = wrong = 0
    for query, card in zip(queries, cards, strict=True):
        shown = [key_of[id_] for id_ in ids(card) if id_ in key_of]
        wrong += bool(shown) and shown[0] not in query["relevant"]
        missed += not shown and bool(query["relevant"])
    right = len(queries) - missed - wrong
    print(
        f"{folder.name}: right or silent {right / len(queries):.3f} of {len(queries)} queries;"
        f" {missed} cards missed, {wrong} wrong"
    )


if __name__ == "__main__":
    own = sorted(path for path in Path(__file__).with_name("errors").iterdir() if path.is_dir())
    for folder in map(Path, sys.argv[1:] or own):
        measure(folder)
