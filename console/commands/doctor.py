"""`doctor`."""

from argparse import Namespace

from ...protocol.errors import HardwonError, for_people_only
from ..client import Client
from ..colours import Style, paint
from ..health import Symptom
from ..health.check_up import examine
from ..output import report, say

_IDS_LISTED = 6
_STYLES: dict[str, Style] = {"ok": "green", "advice": "yellow", "fault": "red"}


def doctor(args: Namespace) -> None:
    client = Client.here()
    if args.fix:
        for_people_only(client.by, "repair the installation")
    found, fixed = examine(client), list[str]()
    if args.fix and (fixable := [(symptom, fix) for symptom, fix in found if fix]):
        for symptom, fix in fixable:
            fix()
            fixed.append(symptom.text)
            say(args, f"fixed   {symptom.text}")
        found = examine(client)
    symptoms = [symptom for symptom, _ in found]
    report(args, {"findings": symptoms, "fixed": fixed}, *(x for s in symptoms for x in _lines(s)))
    if faults := [symptom for symptom in symptoms if symptom.level == "fault"]:
        raise HardwonError(f"{faults[0].text.rstrip('.')}. {faults[0].remedy}")


def _lines(symptom: Symptom) -> list[str]:
    level = paint(f"{symptom.level:<6}", _STYLES[symptom.level])
    line = f"{level}  {symptom.text}"
    if symptom.ids:
        line += ": " + " ".join(symptom.ids[:_IDS_LISTED])
    if len(symptom.ids) > _IDS_LISTED:
        line += " …"
    return [line, f"        {symptom.remedy}"] if symptom.remedy else [line]
