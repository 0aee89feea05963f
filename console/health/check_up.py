"""All the checks, as far as they can be made."""

from ...protocol.errors import HardwonError
from ...protocol.governance import CheckUp, Symptom
from ..client import Client
from . import Finding, fault, hosts, store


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
        found += map(Finding, client.about_project(CheckUp(), list[Symptom]))
    return found
