"""All the checks, as far as they can be made."""

from ...protocol.errors import HardwonError
from ...protocol.events import Place
from ..client import Client
from ..home import database_file
from ..maintenance import read_only
from . import Finding, fault, hosts, memories, store


def examine(client: Client) -> list[Finding]:
    try:
        client.settle()
        status = client.status()
    except (HardwonError, OSError) as error:
        down = fault("socket", str(error), "Until then, hooks keep their events in the spool.")
        return [*store.examine_database(client, False), down, *hosts.examine(client.home, None)]
    found = [*store.examine_status(status), *store.examine_database(client, True)]
    if not any(symptom.check == "database" and symptom.level == "fault" for symptom, _ in found):
        found += hosts.examine(client.home, status)
        if client.by == "person" or not status.is_off:
            place = Place(project=status.project, checkout=status.root)
            with read_only(database_file(client.home)) as db:
                found += map(Finding, memories.examine(db, place))
    return found
