"""Whose request it is, and which module works it out. Those that few need are imported late."""

from typing import assert_never

from ...protocol.cases import Feedback, SubmitCandidate
from ...protocol.errors import for_people_only
from ...protocol.events import Place
from ...protocol.exchange import Exchange
from ...protocol.governance import Govern, Propose, SwitchHints
from ...protocol.memory import Author
from ...protocol.messages import Advance, Curation, ToCurator, ToReleases
from ...protocol.notes import AddNotes
from ...protocol.packets import Filing
from ...protocol.skill_filings import FileSkill, ReleaseSkill
from ...storage import switches
from ...storage.proposals import is_proposal
from . import decisions, feedback, notes, proposals
from .context import Plan, RequestContext
from .lessons import candidates

Order = ToCurator | Exchange | Filing | FileSkill | ReleaseSkill


def caller_of(message: Order | ToReleases | Advance) -> tuple[Place, Author, str]:
    """Where it was asked, by whom, and in which conversation."""
    by: Author
    match message:
        case ToCurator() | ToReleases():
            return message.place, message.by, message.conversation
        case Exchange():
            by = message.by
        case Advance():
            by = "hardwon"
        case ReleaseSkill():
            by = "person"
        case _:
            by = "admin"
    return Place(project=message.project, checkout=""), by, ""


def plan_for(context: RequestContext, message: Order | ToReleases | Advance) -> Plan:
    match message:
        case ToCurator():
            return _for_command(context, message.request)
        case Exchange():
            from .exchange import requests

            return requests.plan(context, message.request)
        case ToReleases():
            from .releases import releasing

            return releasing.plan(context, message.request)
        case Advance():
            from .releases import releasing

            return releasing.daily(context)
        case FileSkill():
            from .skills import drafts

            return drafts.file(context, message)
        case ReleaseSkill():
            from .skills import versions

            return versions.release(context, message)
        case _:
            from .lessons import filing

            return filing.file(context, message)


def _for_command(context: RequestContext, request: Curation) -> Plan:
    match request:
        case AddNotes():
            return notes.add_notes(context, request)
        case Govern() if is_proposal(request.id):
            return proposals.decide(context, request)
        case Govern():
            return decisions.decide(context, request)
        case Propose():
            return proposals.propose(context, request)
        case Feedback():
            return feedback.take(context, request)
        case SubmitCandidate():
            return candidates.submit(context, request)
        case SwitchHints():
            for_people_only(context.by, "switch hints")
            value = "on" if request.on else "off"
            return Plan([switches.save("hints", context.project, value)], lambda _: request.on)
        case _:
            assert_never(request)
