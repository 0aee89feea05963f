"""What `status` knows at once and, when asked for, all that `doctor` finds."""

from ...health import check_up, store
from ..visit import View, Visit


def page(visit: Visit) -> View:
    status, is_full = visit.client.status(), "all" in visit.query
    found = check_up.examine(visit.client) if is_full else store.examine_status(status)
    worst_first = ("fault", "advice", "ok")
    symptoms = sorted((each.symptom for each in found), key=lambda s: worst_first.index(s.level))
    return View("health.html", {"status": status, "symptoms": symptoms, "is_full": is_full})
