"""`review`: what waits for a person before any agent is shown it."""

from argparse import Namespace

from ...protocol.memory import Memory
from ...protocol.messages import Approve, ListWaiting
from ..client import Client
from ..output import report
from .reading import in_full


def review(args: Namespace) -> None:
    if (args.action == "approve") != bool(args.ids):
        args.usage_error("give `review` alone, or `review approve` with one or more ids")
    client = Client.here()
    if args.ids:
        approved = [client.about_project(Approve(id=id_), Memory).id for id_ in args.ids]
        report(args, {"approved": approved}, *(f"Approved {id_}." for id_ in approved))
    else:
        waiting = client.about_project(ListWaiting(), list[Memory])
        text = "\n\n".join(map(in_full, waiting)) or "Nothing waits for your approval."
        report(args, {"results": waiting}, text)
