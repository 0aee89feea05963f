"""`jobs`."""

import time
from argparse import Namespace

from ...protocol.messages import Job, ManageJobs
from ..client import Client
from ..output import report


def jobs(args: Namespace) -> None:
    found = Client.here().about_project(ManageJobs(action=args.action), list[Job])
    report(
        args, {"jobs": found}, *(map(_line, found) if found else ["No job waits in this project."])
    )


def _line(job: Job) -> str:
    wait_s = 0 if job.reason == "running" else max(job.due_at - time.time(), 0)
    return f"{job.kind}  {f'in {wait_s:.0f} s' if wait_s else 'now':<10}  {job.reason}"
