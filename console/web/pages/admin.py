"""The admin's settings, ledger and queue. Showing them calls no model."""

from argparse import Namespace
from typing import cast

from msgspec.inspect import StructType, type_info

from ....protocol.admin import DisableAdmin, EnableAdmin, RetryAdmin, ReviewTerms, RunAdmin
from ....protocol.errors import HardwonError
from ....protocol.messages import Job, ManageJobs
from ...admin.requests import order, read_status
from ...admin.reviewers import terms_from
from ..visit import Done, View, Visit

_NUMBERS = ("stages", "daily", "batch_input", "batch_output")
_LIMITS = {field.name: field.type for field in cast(StructType, type_info(ReviewTerms)).fields}
_SWITCHES = ("publish", "summaries")


def page(visit: Visit) -> View:
    jobs = visit.ask(ManageJobs(action="list"), list[Job])
    return View("admin.html", {"admin": read_status(visit.client), "jobs": jobs, "limits": _LIMITS})


def act(visit: Visit) -> Done:
    match visit.form.get("action"):
        case "terms":
            given = {name: visit.number(name) for name in _NUMBERS}
            given |= {name: name in visit.form for name in _SWITCHES}
            terms = terms_from(Namespace(**given), read_status(visit.client).policy.terms)
            request, said = EnableAdmin(reviewers={}, terms=terms), "The settings are saved."
        case "disable":
            request, said = DisableAdmin(hosts=[]), "The admin is off."
        case "run":
            request, said = RunAdmin(dry_run=False), "New evidence is being reviewed."
        case "retry":
            request = RetryAdmin(packet=visit.form.get("packet", ""), saved=False)
            said = "The packet is sent again."
        case _:
            raise HardwonError(visit.say("There is no such action."))
    order(visit.client, request)
    return Done([visit.say(said)])
