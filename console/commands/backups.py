"""`backup`."""

from argparse import Namespace
from pathlib import Path

from ...protocol.errors import for_people_only
from ...storage import backups
from ..client import Client
from ..home import database_file
from ..output import report


def backup(args: Namespace) -> None:
    client, file = Client.here(), Path(args.file)
    for_people_only(client.by, "copy the memory of all projects")
    client.settle()
    backups.make(database_file(client.home), file)
    report(args, {"file": str(file.resolve())}, f"Copied the memory of all projects to {file}.")
