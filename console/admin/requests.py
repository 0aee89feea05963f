"""What the commands and the page ask of the admin."""

from ...protocol.admin import (
    AdminStatus,
    DisableAdmin,
    EnableAdmin,
    GetAdminStatus,
    Preview,
    RetryAdmin,
    ReviewBatch,
    RunAdmin,
)
from ...protocol.messages import Job, ManageJobs
from ..client import Client


def order(
    client: Client, request: EnableAdmin | DisableAdmin | RunAdmin | RetryAdmin | ReviewBatch
) -> None:
    client.about_project(request, list[Preview])
    client.about_project(ManageJobs(action="run", kind="review"), list[Job])


def read_status(client: Client) -> AdminStatus:
    return client.about_project(GetAdminStatus(), AdminStatus)
