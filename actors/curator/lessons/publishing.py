"""Whether a lesson of the admin's may be published without a person. No model has a say in it."""

import re
from collections.abc import Sequence

from ....protocol import cards
from ....protocol.events import CUT, Event, Ran
from ....protocol.memory import UNREPEATABLE, Body, Draft, Memory
from ....storage import loading, memories, search
from ...prompts.rules import is_grant
from ...prompts.subjects import rivals_of, share_a_subject, subject_of
from ...shell.risk import risk_of
from ..context import RequestContext
from .grounding import sentences_of, why_unsourced

_FROM_OUTSIDE = re.compile(
    r"https?://(?!localhost|127\.0\.0\.1)|(?:^|[\s|;&(`/])"
    r"(?:curl|wget|https?|xh|lynx|w3m|iwr|irm|Invoke-\w+|gh|glab|ssh|nc|(?=[\w-]*?mcp)[\w-]++)\s",
    re.IGNORECASE,
)
_COMPARED = 30
_LEAST_SHARED = 2  # Terms.


def why_it_waits(
    context: RequestContext, draft: Draft, events: Sequence[Event], documents: Sequence[Memory]
) -> str:
    """Empty if nothing speaks against it."""
    commands = [event.activity.command for event in events if isinstance(event.activity, Ran)]
    if draft.source.evidence == "model_reported":
        return "it rests on a model's words alone"
    if any(CUT in cards.event_text(event) for event in events):
        return "it rests on truncated evidence"
    if any(map(_FROM_OUTSIDE.search, commands)):
        return "it rests on what the web or an MCP server returned"
    return (
        _why_not_of_a_tier(context, draft)
        or why_unsourced(draft.body, events, documents)
        or _why_risky(draft.body, commands)
        or _why_in_conflict(context, draft)
    )


def _why_not_of_a_tier(context: RequestContext, draft: Draft) -> str:
    if draft.body.kind == "fact":
        return ""
    if draft.body.kind != "solution":
        return "a pattern is more than its evidence shows"
    if draft.source.evidence != "tool_success" or not draft.fault:
        return "it cites no failure that a later run is seen to have cured"
    # Capture takes no lucky pass, and no check that was silenced, for a recovery.
    cited = set(draft.source.events)
    for fix in memories.fixes_for(context.db, context.project, draft.fault):
        is_sound = fix.state == "active" and fix.hold in (None, *UNREPEATABLE)
        sources = memories.sources(context.db, fix) if is_sound else []
        if any(source.worked and cited.issuperset(source.events[-1:]) for source in sources):
            return ""
    return "no sound fix was seen between the failure and the pass"


def _why_risky(body: Body, commands: list[str]) -> str:
    said = sentences_of(body)
    if any(map(is_grant, said)):
        return "it reads as a permission"
    risk = risk_of([*commands, *re.findall(r"`([^`\n]+)`", "\n".join(said))], said)
    return f"it {risk}" if risk else ""


def _why_in_conflict(context: RequestContext, draft: Draft) -> str:
    """Code cannot tell a contradiction from a repeat, so whatever is alike waits."""
    db, said = context.db, sentences_of(draft.body)
    for fix in memories.fixes_for(db, context.project, draft.fault):
        if fix.state in ("disputed", "revoked", "forgotten"):
            return f"{fix.id}, a fix for the same error, is {fix.state}"
    for other in memories.notes_for(db, context.project, draft.fault):
        return f"{other.id} is for the same error, and is {other.state}"
    numbers = (
        (number,)
        for project in memories.projects_to_read(db, context.project)
        for subject in map(subject_of, said)
        for terms in (sorted(subject), sorted(rivals_of(subject)))
        for number in search.likely(db, project, terms, _COMPARED)
    )
    for other in loading.load(db, dict.fromkeys(numbers)):
        has_no_standing = other.tier == "candidate" and other.state == "active"
        if not has_no_standing and any(_are_alike(each, other.body.conclusion) for each in said):
            return f"it may conflict with {other.id}, which is {other.state}"
    return ""


def _are_alike(a: str, b: str) -> bool:
    first, second = subject_of(a), subject_of(b)
    shared = len(first & second)
    return share_a_subject(a, b) or shared >= max(min(len(first), len(second)) / 2, _LEAST_SHARED)
