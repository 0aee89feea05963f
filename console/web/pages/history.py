"""The batches of history, and how far each has come."""

from collections import defaultdict

from ....protocol.batches import Account, ListBatches
from ...history.requests import cancel_all
from ..visit import Done, View, Visit


def page(visit: Visit) -> View:
    chosen = visit.query.get("batch", "")
    batches = visit.ask(ListBatches(id=chosen, with_left_out=bool(chosen)), list[Account])
    left_out: dict[str, list[str]] = defaultdict(list)
    for each in batches[0].left_out if chosen else ():
        left_out[each.why].append(each.name)
    return View("history.html", {"batches": batches, "chosen": chosen, "left_out": left_out})


def act(visit: Visit) -> Done:
    cancel_all(visit.client)
    return Done([visit.say("It is cancelled. What was read stays.")])
