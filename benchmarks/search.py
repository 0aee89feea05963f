"""Manual search: `python -m benchmarks.search [--semantic] FOLDER ...`.

Each folder holds `notes.jsonl` and `queries.jsonl`. Recall@10 is the share of a query's relevant
notes among its first ten results, averaged over the queries that have any.
"""

import statistics
import sys
from pathlib import Path

from hardwon.console.client import Client
from hardwon.protocol.memory import Memory
from hardwon.protocol.messages import Search

from . import loaded, rows


def recalls(folder, semantic):
    with loaded(folder, semantic) as (shop, key_of):
        client = Client(shop.lab.data, str(shop.path))
        for query in rows(folder / "queries.jsonl"):
            found = client.about_project(Search(query=query["text"], limit=10), list[Memory])
            if relevant := set(query["relevant"]):
                yield len(relevant & {key_of[memory.id] for memory in found}) / len(relevant)


if __name__ == "__main__":
    folders = [Path(name) for name in sys.argv[1:] if name != "--semantic"]
    every = [share for folder in folders for share in recalls(folder, "--semantic" in sys.argv)]
    print(f"recall@10 {statistics.mean(every):.3f} of {len(every)} queries")
