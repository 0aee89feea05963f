"""`export`."""

import sys
from argparse import Namespace

from msgspec import json

from ...protocol.memory import Memory
from ...protocol.messages import Export
from ..client import Client
from ..note_files import line_of


def export(_: Namespace) -> None:
    client, after = Client.here(), 0
    while page := client.about_project(Export(after=after), list[tuple[int, Memory]]):
        sys.stdout.buffer.writelines(json.encode(line_of(memory)) + b"\n" for _, memory in page)
        after = page[-1][0]
    sys.stdout.flush()
