"""Answers to the questions of commands. No hook needs them."""

import sqlite3

from msgspec.structs import replace

from ...protocol.cases import ListCases, ShowCase
from ...protocol.errors import UNKNOWN_CONVERSATION, HardwonError, for_people_only
from ...protocol.governance import ListDecisions, ListWaiting
from ...protocol.insight import Insight
from ...protocol.messages import (
    Export,
    FindIds,
    GetHandoff,
    ListProjects,
    ListStumbles,
    Show,
    ToRetrieval,
    Why,
)
from ...protocol.packs import Pack
from ...storage import cases, exports, history, ids, memories, projects, showings
from .. import binding
from . import dossiers, insight
from .for_starts import handoff
from .stumbles import find_stumbles


def answer(db: sqlite3.Connection, question: ToRetrieval, now: float) -> object:
    project = question.place.project
    match request := question.request:
        case ListWaiting():
            return dossiers.waiting(db, question, request.deferred)
        case ListDecisions():
            return history.of_project(db, project, request.before, request.limit)
        case ListCases():
            return cases.open_ones(db, project, request.limit, request.offset)
        case FindIds():
            return ids.beginning_with(db, project, request.prefixes, request.limit)
        case ShowCase():
            return cases.file_of(db, cases.get(db, project, request.id))
        case Export():
            return exports.page(db, project, request.after, request.published)
        case ListProjects():
            for_people_only(question.by, "list all projects")
            return projects.listed(db)
        case ListStumbles():
            return find_stumbles(db, project, request.top_faults)
        case Why():
            return _last_pack(db, question)
        case GetHandoff() if question.conversation:
            return handoff(db, question.conversation)
        case Show():
            dossier = dossiers.dossier(db, question.place, request.id)
            binding.check_may_read(db, question, dossier.memory)
            return dossier
        case _ if isinstance(request, Insight):
            return insight.answer(db, question.place, request, now)
        case _:
            raise HardwonError(UNKNOWN_CONVERSATION)


def _last_pack(db: sqlite3.Connection, asker: ToRetrieval) -> Pack:
    """It may have gone to another task, with that one's draft."""

    def may_read(id_: str | None) -> bool:
        return not id_ or binding.may_read(db, asker, memories.wherever(db, id_))

    pack = showings.last_pack(db, asker.place.project) or Pack()
    shown = [each for each in pack.shown if may_read(each.memory)]
    held = [each for each in pack.held if may_read(each.memory)]
    return replace(pack, shown=shown, held=held, text=pack.text if shown == pack.shown else "")
