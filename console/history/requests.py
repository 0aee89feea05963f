"""What the command and the page ask about batches."""

from collections.abc import Collection

from ...protocol.admin import DisableAdmin
from ...protocol.batches import Account, ListBatches
from ...protocol.errors import HardwonError
from ...protocol.messages import ManageJobs
from ..admin.requests import read_status
from ..client import Client


def running_batches(client: Client) -> list[Account]:
    return [a for a in client.about_project(ListBatches(), list[Account]) if a.state == "running"]


def cancel_all(client: Client, named: Collection[str] = ()) -> list[str]:
    """Returns the batches that were being read or reviewed. Each of `named` must be one."""
    reading = [account.id for account in running_batches(client)]
    reviewing = read_status(client).batches
    if unknown := {*named} - {*reading, *reviewing}:
        raise HardwonError(f"{min(unknown)} is not running. See `hardwon history status`.")
    client.about_project(ManageJobs(action="cancel", kind="history"), object)
    if reviewing:
        client.about_project(DisableAdmin(hosts=reviewing), object)
    return [*reading, *reviewing]
