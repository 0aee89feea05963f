"""Finding memories, one memory in full, and the decisions about it."""

from itertools import pairwise
from typing import get_args

from msgspec.structs import replace

from ....actors.curator.life_cycle import STEPS
from ....protocol.errors import HardwonError
from ....protocol.governance import Action, Changes, Govern, Receipt
from ....protocol.insight import Appearance, ListAppearances, ListMemories, MemoryPage
from ....protocol.memory import Body, Kind, Memory, State, Tier
from ....protocol.messages import Dossier, Search, Show
from ...erasing import erase
from ...note_files import check_length
from ...skills.requests import files_left
from .. import differences
from ..visit import Done, View, Visit

_PAGE, _MOST_FOUND, _APPEARANCES, _COMPARED = 30, 300, 20, 10
_STATES: tuple[State, ...] = tuple(state for state in get_args(State) if state != "forgotten")
_KINDS: tuple[Kind, ...] = get_args(Kind)
_TIERS: tuple[Tier, ...] = get_args(Tier)
_ACTIONS: tuple[Action, ...] = (
    "approve",
    "revise",
    "dispute",
    "dismiss",
    "revoke",
    "restore",
    "forget",
)
_EDITED = ("title", "conclusion", "conditions", "limits", "on")


def listing(visit: Visit) -> View:
    query, at = visit.query.get("q", "").strip(), visit.number("at")
    state: State = visit.choice("state", _STATES, "active")
    kind = visit.choice("kind", _KINDS, "")
    tiers: tuple[Tier, ...] = tuple(tier for tier in _TIERS if tier == visit.query.get("tier"))
    is_filtered = bool(query or tiers or kind or state != "active")
    if query:
        search = Search(
            query=query, limit=min(at, _MOST_FOUND) + _PAGE + 1, tiers=tiers, state=state, kind=kind
        )
        found = visit.ask(search, list[Memory])[at:]
        page = MemoryPage(memories=found[:_PAGE], before=at + _PAGE if found[_PAGE:] else 0)
    else:
        # Work history would bury the rest, so unasked it is only searched.
        tiers = tiers if tiers or kind else tuple(each for each in _TIERS if each != "work")
        request = ListMemories(limit=_PAGE, before=at, tiers=tiers, state=state, kind=kind)
        page = visit.ask(request, MemoryPage)
    filters = {"tier": _TIERS, "state": _STATES, "kind": _KINDS}
    return View("memories.html", {"page": page, "filters": filters, "is_filtered": is_filtered})


def detail(visit: Visit) -> View:
    dossier = visit.ask(Show(id=visit.id), Dossier)
    memory = dossier.memory
    bodies = list(enumerate(pairwise([*dossier.revisions, memory.body]), 2))[-_COMPARED:]
    waits = memory.tier == "candidate" or memory.hold or memory.unverified
    offered = {  # Only its gate lets a skill in, and each of its versions.
        "approve": waits and memory.body.kind != "skill",
        "revise": memory.tier != "skill",
    }
    asking = ListAppearances(id=memory.id, limit=_APPEARANCES)
    return View(
        "memory.html",
        {
            "dossier": dossier,
            "memory": memory,
            "edits": _edits(visit, dossier),
            "changes": [
                (number, differences.of_bodies(*pair)) for number, pair in reversed(bodies)
            ],
            "appearances": visit.ask(asking, list[Appearance]),
            "actions": [
                action
                for action in _ACTIONS
                if memory.state in STEPS[action].sources and offered.get(action, True)
            ],
        },
    )


def _edits(visit: Visit, dossier: Dossier) -> dict[str, str]:
    """What a refused form had changed. Its other fields would undo an edit made meanwhile."""
    bodies = {str(number): body for number, body in enumerate(dossier.revisions, 1)}
    seen = bodies.get(visit.form.get("revision", ""), dossier.memory.body)
    return _differing(visit, seen)


def _differing(visit: Visit, body: Body) -> dict[str, str]:
    given = {name: visit.form[name] for name in _EDITED if name in visit.form}
    return {name: text for name, text in given.items() if text.strip() != getattr(body, name)}


def act(visit: Visit) -> Done:
    form = visit.form
    action = visit.action(_ACTIONS)
    reason, revision = form.get("reason", ""), visit.number("revision") or None
    request = Govern(id=visit.id, action=action, reason=reason, revision=revision)
    if action == "forget":
        return _forget(visit, request)
    if action == "revise":
        request = replace(request, changes=_changes(visit))
    return Done(decide(visit, request))


def decide(visit: Visit, request: Govern) -> list[str]:
    receipt = visit.client.govern(request)
    left = (
        visit.say(
            "%(file)s was left as it is. %(why)s", file=file.path, why=visit.say(file.trouble)
        )
        for file in files_left(visit.client, receipt.id)
    )
    return [receipt_text(visit, receipt), *left]


def receipt_text(visit: Visit, receipt: Receipt) -> str:
    text = visit.say(
        "Receipt %(number)s: %(id)s, revision %(revision)s, %(action)s.",
        number=receipt.number,
        id=receipt.id,
        revision=receipt.revision,
        action=visit.say(receipt.action),
    )
    twins = visit.say("The same for %(ids)s, with the same words.", ids=", ".join(receipt.twins))
    return f"{text} {twins}" if receipt.twins else text


def _changes(visit: Visit) -> Changes:
    """Only what differs, as on the command line: a title that was left alone follows its text."""
    changed = _differing(visit, visit.ask(Show(id=visit.id), Dossier).memory.body)
    check_length(*changed.values())
    return replace(Changes(), **changed)


def _forget(visit: Visit, request: Govern) -> Done:
    if not visit.form.get("sure"):
        raise HardwonError(visit.say("Tick the box to erase it. This cannot be undone."))
    receipt, erasure, copies = erase(visit.client, request, lambda _: None)
    say = visit.say
    lines = [
        receipt_text(visit, receipt),
        say(
            "Erased with it: %(events)s events and %(records)s records of work.",
            events=erasure.events,
            records=erasure.work_records,
        ),
    ]
    if erasure.also_held_by:
        lines.append(
            say(
                "These hold some of its text, and stay: %(ids)s",
                ids=", ".join(erasure.also_held_by),
            )
        )
    if named := copies.named():
        lines.append(say("These copies may still hold it: %(files)s", files=", ".join(named)))
    return Done(lines)
