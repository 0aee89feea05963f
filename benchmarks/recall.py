"""Right or silent, through the hook: `python -m benchmarks.recall [--semantic] [FOLDER ...]`.

Each folder holds `notes.jsonl` and `queries.jsonl`. A query with a relevant note must get that
note's card first, and any other must get none. Each is asked in a new conversation.
"""

import sys
from pathlib import Path

from tests.lab import ids

from . import loaded, rows


def measure(folder, semantic):
    queries = rows(folder / "queries.jsonl")
    missed = wrong = 0
    with loaded(folder, semantic) as (shop, key_of):
        for query in queries:
            chat, text = shop.chat(), query["text"]
            card = chat.fails(query["command"], text) if "command" in query else chat.prompt(text)
            shown = [key_of.get(id_) for id_ in ids(card) if "no fix seen" not in card]
            wrong += bool(shown) and shown[0] not in query["relevant"]
            missed += not shown and bool(query["relevant"])
    share = 1 - (missed + wrong) / len(queries)
    print(
        f"{folder.parent.name}/{folder.name}: right or silent {share:.3f} of {len(queries)};"
        f" {missed} cards missed, {wrong} wrong"
    )


if __name__ == "__main__":
    own = sorted(file.parent for file in Path(__file__).parent.glob("*/*/queries.jsonl"))
    for folder in [Path(name) for name in sys.argv[1:] if name != "--semantic"] or own:
        measure(folder, "--semantic" in sys.argv)
