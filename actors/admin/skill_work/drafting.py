"""What a request for a draft comes to: a new one, the same again, a revision, or a question."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ....protocol.errors import HardwonError
from ....protocol.memory import Body, Intent, Memory, Origin, Source
from ....protocol.skill_filings import FileSkill
from ....protocol.skill_requests import DraftSkill
from ....protocol.skills import Drafted, Episode
from ....protocol.text import digest
from ....storage import history, memories, skills
from ... import binding
from ...skills import assembly, episodes, intents, names
from ...skills.intents import Change
from .checks import why_no_name
from .restating import restated
from .views import Viewer

_DRAFTED = "drafted"  # How the label of a draft's own source begins. A mined proposal has none.


class Filing(NamedTuple):
    filing: FileSkill
    changes: list[str]
    episodes: list[Episode]


def work_out(viewer: Viewer, request: DraftSkill) -> Drafted | Filing:
    db, asker = viewer.db, viewer.asker
    name = _name_given(viewer, request)
    material = [_material(viewer, request.conversation)] if request.conversation else []
    owner = _owner(viewer, material)
    own = _own_drafts(viewer, owner, name)
    if name and len(own) > 1:
        meant = viewer.candidate(request.name or name)
        own = [meant] if meant in own else own
    if name and not own and (current := viewer.promoted.get(name)):
        own = [current]
    intent = _intent(viewer, request, material, own[0].body.intent if name and own else None)
    old, change = _nearest(own, intent)
    is_protected = old and asker.by != "person" and _is_a_persons(viewer, old)
    if change.is_other_goal and not name and (is_protected or not owner):
        old = None  # Two goals are two drafts, unless a task holds them together.
    sources = [_source(viewer, request, intent), *map(episodes.source_of, material)]

    if old:
        kind = request.answer if change.kind == "unclear" and request.answer else change.kind
        kind = "changed" if request.answer == "changed" and intent != old.body.intent else kind
        if kind == "unclear":
            return Drafted(result="unclear", memory=old, changes=change.changes)
        intent = intent if kind == "changed" else old.body.intent or intent
        known = {source.label for source in memories.sources(db, old)}
        is_news = request.written or any(source.label not in known for source in sources[1:])
        if kind == "same" and not is_news:
            return Drafted(result="reused", memory=old)
    keeps_on = old and not (change.is_other_goal and not name)
    name = name or (old.body.title if old and keeps_on else "")
    name = name or names.name_for(intent, skills.names(db, viewer.project))
    body = _body(request, name, intent, material, old.body if old and keeps_on else None)
    is_revision = bool(old and old.tier == "candidate")
    body = replace(body, owner=old.body.owner if old and is_revision else owner)
    if old and replace(body, owner=old.body.owner) == old.body:
        return Drafted(result="reused", memory=old)
    if old and is_protected:
        raise HardwonError(f"A person has drafted {name}, so ask the user to revise it.")
    origin: Origin = "person" if asker.by == "person" else "agent"
    filing = FileSkill(project=viewer.project, body=body, origin=origin, sources=sources)
    if old and is_revision:
        filing = replace(filing, id=old.id, revision=old.revision)
    return Filing(filing, change.changes if old else [], material)


def _name_given(viewer: Viewer, request: DraftSkill) -> str:
    name = (request.name or (request.written.title if request.written else "")).strip().lower()
    if name.startswith("m_"):
        return viewer.resolve(name)[0]
    if name and (why := why_no_name(name)):
        raise HardwonError(f"{name[:80]!r} cannot name a skill: {why}.")
    return name


def _material(viewer: Viewer, named: str) -> Episode:
    episode = episodes.of_conversation(viewer.db, viewer.asker.place, named)
    if viewer.locks.hides(episode):
        raise HardwonError("A locked test case is from that conversation, so no draft may be.")
    return episode


def _owner(viewer: Viewer, material: Sequence[Episode]) -> str:
    asker = viewer.asker
    if asker.by == "person" and material:
        return material[0].task or material[0].conversation
    return next(iter(binding.owners(viewer.db, asker)), "")


def _own_drafts(viewer: Viewer, owner: str, name: str) -> list[Memory]:
    """Those that this request may revise. By its name a person revises any."""
    is_person = viewer.asker.by == "person"
    owners = {owner, *binding.owners(viewer.db, viewer.asker)}

    def is_own(memory: Memory) -> bool:
        if name and (memory.body.title != name or is_person):
            return memory.body.title == name
        if memory.body.owner:
            return memory.body.owner in owners
        labels = (source.label for source in memories.sources(viewer.db, memory))
        is_a_draft = any(label.startswith(_DRAFTED) for label in labels)
        return not owner and is_a_draft and (is_person or memory.origin == "agent")

    return [each for each in viewer.candidates if each.state == "active" and is_own(each)]


def _is_a_persons(viewer: Viewer, memory: Memory) -> bool:
    """Is it a candidate that a person has written or changed?"""
    return memory.tier == "candidate" and any(
        each.by == "person" and each.action in ("created", "revised")
        for each in history.of_memory(viewer.db, memory.id)
    )


def _intent(
    viewer: Viewer, request: DraftSkill, material: Sequence[Episode], before: Intent | None
) -> Intent:
    stated = request.stated
    intents.check_length(request.request, stated)
    said = request.request.strip() or "".join(each.request for each in material)
    if before and not said:
        changed = {
            name: value for name in Intent.__struct_fields__ if (value := getattr(stated, name))
        }
        return replace(before, **changed)
    said = said or (request.written.conditions if request.written else "")
    (said,) = viewer.context.caller.redactor.redact(said)
    if not (intent := intents.intent_of(said, stated)).goal:
        raise HardwonError("Say what the skill is for, or give --conversation or --file.")
    return intent


def _nearest(drafts: Sequence[Memory], intent: Intent) -> tuple[Memory | None, Change]:
    def distance(pair: tuple[Memory, Change]) -> tuple[int, bool]:
        return ("same", "unclear", "changed").index(pair[1].kind), pair[1].is_other_goal

    pairs = [(each, intents.compare(each.body.intent or intent, intent)) for each in drafts]
    return min(pairs, key=distance) if pairs else (None, Change("changed", [], True))


def _source(viewer: Viewer, request: DraftSkill, intent: Intent) -> Source:
    """Who really asked. Nothing in a request can make it a person's."""
    asker = viewer.asker
    (file,) = viewer.context.caller.redactor.redact(request.file)
    what = f"the file {file}" if request.written else f"request {digest(repr(intent))[:6]}"
    is_person = asker.by == "person"
    return Source(
        label=f"{_DRAFTED} by {'a person' if is_person else 'an agent'} from {what}",
        evidence="reported" if is_person else "model_reported",
        at=viewer.context.now(),
        host=asker.conversation.partition(":")[0],
        conversation=asker.conversation,
    )


def _body(
    request: DraftSkill, name: str, intent: Intent, material: Sequence[Episode], old: Body | None
) -> Body:
    if written := request.written:
        text, description = written.conclusion.strip(), written.conditions.strip()
        return Body(
            kind="skill", title=name, conditions=description, conclusion=text, intent=intent
        )
    if old and not material:
        return restated(old, intent)
    return assembly.assemble(name, intent, [each.trace for each in material])
