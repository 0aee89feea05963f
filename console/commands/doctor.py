"""`doctor`."""

from argparse import Namespace

from ...protocol.errors import HardwonError
from ...protocol.governance import CheckUp, Symptom
from ..client import Client
from ..output import report

_IDS_LISTED = 6


def doctor(args: Namespace) -> None:
    found = Client.here().about_project(CheckUp(), list[Symptom])
    lines = [line for symptom in found for line in _lines(symptom)]
    report(args, {"findings": found}, *(lines or ["Nothing is amiss."]))
    if faults := [symptom for symptom in found if symptom.is_fault]:
        raise HardwonError(f"{faults[0].text}. {faults[0].remedy}")


def _lines(symptom: Symptom) -> list[str]:
    ids = " ".join(symptom.ids[:_IDS_LISTED]) + " …" * (len(symptom.ids) > _IDS_LISTED)
    level = "fault " if symptom.is_fault else "advice"
    return [f"{level}  {symptom.text}{': ' * bool(ids)}{ids}", f"        {symptom.remedy}"]
