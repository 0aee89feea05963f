"""The next revision of a memory."""

from msgspec.structs import replace

from ...protocol.errors import HardwonError
from ...protocol.governance import Changes
from ...protocol.identity import fingerprint_of, has_own_title, opening_words
from ...protocol.memory import LONGEST_TITLE, Body, Memory, Source
from ...protocol.text import one_line
from ...storage import curation, memories
from ...storage.statements import Statement
from .. import note_bodies, triggers
from . import admission
from .context import RequestContext

_TEXTS = ("title", "conclusion", "conditions", "limits", "on")


def _texts_in(changes: Changes) -> dict[str, str]:
    return {name: text for name in _TEXTS if (text := getattr(changes, name)) is not None}


def cleaned(context: RequestContext, changes: Changes) -> Changes:
    given = _texts_in(changes)
    return replace(changes, **dict(zip(given, context.clean(*given.values()), strict=True)))


def changed_body(context: RequestContext, memory: Memory, changes: Changes) -> Body:
    old = memory.body
    body = replace(old, **_texts_in(changes))
    if not (body.conclusion or body.fix):
        raise HardwonError(f"{memory.id} would have no text. To withdraw it, use `hardwon revoke`.")
    if old.kind == "skill":
        if (
            changes.files
            or replace(old, conclusion=body.conclusion, conditions=body.conditions) != body
        ):
            raise HardwonError("Of a skill, only the text and the description (--when) are edited.")
        return body
    if changes.files and memory.scope == "everywhere":
        raise HardwonError("A note for all projects cannot be tied to the files of one.")
    if changes.files is not None:
        body = replace(body, files=note_bodies.anchors(changes.files, context.place.checkout))
    follows_text = changes.title is None and body.conclusion != old.conclusion and not body.fix
    if not body.title or (follows_text and not has_own_title(old)):
        return replace(body, title=opening_words(body.error if body.fix else body.conclusion))
    return replace(body, title=one_line(body.title, LONGEST_TITLE))


def revise(context: RequestContext, memory: Memory, body: Body) -> tuple[str, list[Statement]]:
    """Also returns the new fingerprint. The same content again is only one more source."""
    project, fingerprint = context.home_of(memory), memories.fingerprint(context.db, memory)
    statements: list[Statement] = []
    revision = memory.revision
    if body != memory.body:
        fingerprint = fingerprint if body.fix else fingerprint_of(body)
        _check_is_free(context, memory, body, fingerprint)
        keys = triggers.of_rule(body) if memory.tier != "work" or body.kind == "order" else ()
        statements += curation.revise(project, memory, body, fingerprint, keys, context.now)
        revision += 1
    if not body.fix:  # The sources of a fix are the times that it was tried.
        source = Source(label=f"edit for revision {revision}", evidence="reported", at=context.now)
        statements.append(curation.add_sources(project, [(fingerprint, source)]))
    return fingerprint, statements


def _check_is_free(context: RequestContext, memory: Memory, body: Body, fingerprint: str) -> None:
    twins = {memory.id, *(twin.id for twin in admission.twins_of(context.db, memory))}
    for ban in admission.bans_on(context.db, context.project, body, fingerprint, memory.fault):
        if ban.memory not in twins and ban.why in ("revoked", "forgotten", "disputed"):
            raise HardwonError(admission.explain(ban.memory, ban.why))
    known = memories.known_as(context.db, context.home_of(memory), fingerprint)
    if known and known.id != memory.id:
        raise HardwonError(
            f"{known.id} says just that. Use `hardwon supersede {memory.id} --by {known.id}`."
        )
