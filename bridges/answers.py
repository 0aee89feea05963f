"""What all providers share in telling an answer from what only looks like one."""

import re
from collections.abc import Iterable
from typing import Annotated, NamedTuple

from msgspec import Meta

from ..protocol.provider import Answer, Ending, Usage
from ..protocol.text import one_line, plain

Tokens = Annotated[int, Meta(ge=0, le=10**9)]

CUT_SHORT = "the reply was cut at the token limit"

_LONGEST_REASON = 300
_NOTICE = re.compile(
    r"(?i)not (logged|signed) in|(signed|logged) out|/login|\b(log|sign) ?in (again|first|to)"
    r"|please (log|sign) ?in|unauthori[sz]ed|unauthenticated|authentication|auth method"
    r"|api[ _-]?key|token (has |is |was )?(expired|revoked)|missing (environment var|credential)"
    r"|(usage|rate|session|weekly|spend(ing)?)[ _-]limit|hit your .{0,20}limit|limit reached"
    r"|quota|too many requests|credit balance|out of credits|insufficient balance|at capacity"
    r"|model.{0,80}(not found|not exist|not supported|unavailable)|(unknown|invalid) model"
    r"|(status|code|error)\W{0,3}(4\d\d|503)\b|econnrefused|enotfound|connection refused"
    r"|(unknown|unexpected|unrecognized) (option|argument|flag|agent)"
)
# A vendor before a model's name, and a date, a build or a size of context after it.
_TRIMMINGS = re.compile(
    r"^.*[/\\]|^(\w+\.)?anthropic\.|\[\w+\]$|\.gguf$|[-:]latest$"
    r"|[-@](0|\d{3,4}|\d{8}|\d{4}-\d\d-\d\d)?(-?v\d(:\d)?)?(?=(\[\w+\])?$)"
)


class Report(NamedTuple):
    """What a program or a server said."""

    reply: str | None = None  # Only if it came whole.
    error: str = ""
    usage: Usage | None = None
    model: str = ""
    substitute: str = ""  # A model that ran in the place of the one that was asked for.
    tool: str = ""  # One that was called.
    began: bool = False  # Whether a model is seen to have run, whatever the usage says.
    refused: bool = False  # Whether the error is of a kind that comes before any model runs.


def is_refusal(status: int | None) -> bool:
    """408 and 499 are a gateway's giving up, which may be on a model that is at work."""
    return status is not None and status != 408 and (400 <= status < 499 or status == 503)


def is_notice(text: str) -> bool:
    return bool(_NOTICE.search(text[:2_000]))


def other_model(asked: str, reported: str) -> str:
    """`reported`, unless it is the same model or either is unknown."""
    names = {_TRIMMINGS.sub("", name[-200:].lower()) for name in (asked, reported)}
    return reported if asked and reported and len(names) > 1 else ""


def total(parts: Iterable[Usage]) -> Usage:
    parts = list(parts)
    return Usage(
        input=sum(part.input for part in parts),
        cached=sum(part.cached for part in parts),
        output=sum(part.output for part in parts),
    )


def without_reply(ending: Ending, why: str, usage: Usage | None = None, model: str = "") -> Answer:
    text = one_line(plain(why.encode(errors="replace").decode()), _LONGEST_REASON)
    return Answer(ending=ending, text=text or "no cause was given", usage=usage, model=model)


def judge(report: Report) -> Answer:
    # Hosts print zeros where their service told them nothing.
    usage = report.usage if report.usage and report.usage.total else None
    reply, model = report.reply or "", one_line(plain(report.model), 200)
    ending: Ending = "failed"
    if report.tool:
        why = f"the model called a tool ({report.tool}), though it was offered none"
    elif report.substitute:
        why = f"another model answered than the one that was named: {report.substitute}"
    elif "{" not in reply and len(reply) <= _LONGEST_REASON and is_notice(reply):
        ending, why = "failed" if usage or report.began else "refused", reply
    elif reply.strip():
        return Answer(ending="answered", text=reply, usage=usage, model=model)
    else:
        why = report.error or "the reply was empty"
        if not (usage or report.began) and (report.refused or is_notice(report.error)):
            ending = "refused"
    return without_reply(ending, why, usage, model)
