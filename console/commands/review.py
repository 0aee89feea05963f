"""`review`, `cases` and `hints`: what waits for a person before any agent is shown it."""

from argparse import Namespace

from ...protocol.cases import Case, CaseFile, ListCases, ShowCase
from ...protocol.errors import HardwonError
from ...protocol.governance import Govern, ListWaiting, Receipt, SwitchHints, Waiting
from .. import views
from ..client import Client
from ..output import report
from .governing import receipt_line
from .search import show

_CASES_LISTED = 50


def review(args: Namespace) -> None:
    if (args.verb == "list") == bool(args.ids) or (args.verb == "show" and args.ids[1:]):
        args.usage_error("give no id to list, one to show, and one or more to decide")
    if args.verb == "list":
        _list(args)
    elif args.verb == "show":
        show(Namespace(id=args.ids[0], json=args.json))
    else:
        _decide(args)


def _list(args: Namespace) -> None:
    waiting = Client.here().about_project(ListWaiting(deferred=args.deferred), Waiting)
    blocks = [
        *("\n".join([views.in_full(m), *views.dispute(m, file)]) for m, file in waiting.disputes),
        *map(views.proposal, waiting.proposals),
        *map(views.in_full, waiting.results),
    ]
    hint = "See the evidence with `hardwon review show ID`; then `approve`, `reject` or `defer`."
    if waiting.proposals or waiting.results:
        blocks.append(hint)
    if waiting.more:
        blocks.append("More wait behind these.")
    report(args, waiting, "\n\n".join(blocks) or "Nothing waits for your approval.")


def _decide(args: Namespace) -> None:
    """Each for itself, so that one refusal holds up no other."""
    client = Client.here()
    receipts: list[Receipt] = []
    refused: dict[str, str] = {}
    for id_ in dict.fromkeys(args.ids):
        try:
            receipts.append(client.govern(Govern(id=id_, action=args.verb, reason=args.reason)))
        except HardwonError as error:
            refused[id_] = str(error)
    if receipts:
        report(args, {"receipts": receipts, "refused": refused}, *map(receipt_line, receipts))
    if refused:
        raise HardwonError(" ".join(dict.fromkeys(refused.values())))


def cases(args: Namespace) -> None:
    client = Client.here()
    if args.id:
        file = client.about_project(ShowCase(id=args.id), CaseFile)
        report(args, file, *views.case_file(file))
    else:
        found = client.about_project(ListCases(limit=_CASES_LISTED), list[Case])
        report(args, {"cases": found}, *([*map(views.case_line, found)] or ["No case is open."]))


def hints(args: Namespace) -> None:
    on = Client.here().about_project(SwitchHints(on=args.switch == "on"), bool)
    report(
        args, {"hints": on}, f"Hints at unpublished candidates are {args.switch} in this project."
    )
