"""`jobs`."""

import math
import time
from argparse import Namespace

from ...protocol.messages import Job, ManageJobs
from ..client import Client
from ..output import report


def jobs(args: Namespace) -> None:
    request = ManageJobs(action=args.verb, kind=args.job)
    found = Client.here().about_project(request, list[Job])
    report(
        args, {"jobs": found}, *(map(_line, found) if found else ["No job waits in this project."])
    )


def _line(job: Job) -> str:
    wait_s = 0 if job.reason == "running" else max(job.due_at - time.time(), 0)
    when = "parked" if wait_s == math.inf else f"in {wait_s:.0f} s" if wait_s >= 1 else "now"
    return f"{job.kind:<7}  {when:<10}  {job.reason}"
