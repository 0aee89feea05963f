"""Which memories may leave this machine, and in what form. It holds for each target."""

import re
from collections.abc import Callable
from typing import Any, cast

import msgspec
from msgspec.structs import replace

from ..protocol.errors import HardwonError
from ..protocol.identity import has_own_title, opening_words
from ..protocol.memory import RECORD_KINDS, UNREPEATABLE, Body, Memory
from ..protocol.paths import is_absolute
from ..protocol.text import one_line, plain
from .privacy.redactor import DROPPED, Redactor

_OF_A_FIXED_SET = ("kind", "category")


def why_not(memory: Memory) -> str:
    """Empty if it may be sent for the first time."""
    approve = f"Approve it first: `hardwon review approve {memory.id}`"
    if memory.scope == "everywhere":
        return "it is a personal lesson. Store it for this project with `hardwon remember`"
    if memory.tier == "work" or memory.body.kind in RECORD_KINDS:
        return "it is a record of work. Write down its lesson with `hardwon remember`"
    if memory.state != "active":
        return f"it is {memory.state}"
    if memory.tier == "candidate" and memory.body.kind == "skill":
        return "it is not promoted yet"
    if memory.hold in UNREPEATABLE:
        return f"it is made of {memory.hold}. Write down its lesson with `hardwon edit`"
    if memory.tier == "candidate" or memory.hold or memory.unverified:
        return f"no person has confirmed it. {approve}"
    return "it was never seen to work" if memory.tier == "recovery" and not memory.worked else ""


def cleaned(body: Body, redactor: Redactor, rewrite: Callable[[str], str] = str) -> Body:
    """With no secret in any field, and with no file that lies outside the checkout."""
    inside = {path: hash_ for path, hash_ in body.files.items() if _is_inside(path)}
    # A skill's intent is in the words of a prompt.
    body = replace(body, files={}, owner="", location="", intent=None)
    fields: dict[str, Any] = msgspec.to_builtins(body)
    fixed = {name: fields.pop(name) for name in _OF_A_FIXED_SET if name in fields}
    texts: list[str] = [*inside]
    _each_text(fields, texts.append)
    done = iter(cleaned_texts(texts, redactor, rewrite))
    files = {path: hash_ for path, hash_ in inside.items() if next(done) == path}
    fields = _each_text(fields, lambda _: next(done))
    clean = msgspec.convert(fields | fixed | {"files": files}, Body)
    # A title that was cut from the text may end in half a path or secret, which nothing matches.
    if clean.conclusion != body.conclusion and not has_own_title(body) and has_own_title(clean):
        return replace(clean, title=opening_words(clean.conclusion))
    if clean.error != body.error and body.title.endswith("…") and body.fix:
        return replace(clean, title=one_line(clean.error, len(body.title)))
    return clean


def cleaned_texts(
    texts: list[str], redactor: Redactor, rewrite: Callable[[str], str] = str
) -> list[str]:
    done = redactor.redact(*(rewrite(plain(text)) for text in texts))
    if DROPPED in done:
        raise HardwonError("Redaction failed. See hardwon.log.")
    return done


def without_own_folders(checkouts: list[str], home: str) -> Callable[[str], str]:
    """They name the user, and mean nothing on another machine."""
    short = {home: "~"} | dict.fromkeys(checkouts, ".")
    folders = sorted((each for each in short if each.strip("/")), key=len, reverse=True)
    pattern = re.compile(rf"(?<![\w./-])(?:{'|'.join(map(re.escape, folders))})(?![\w-]|\.\w)")
    return lambda text: pattern.sub(lambda found: short.get(found[0], ""), text)


def _is_inside(path: str) -> bool:
    names = re.split(r"[/\\]", path)
    return not (is_absolute(path) or "\0" in path or ":" in names[0] or {"", ".."} & {*names})


def _each_text(value: Any, change: Callable[[str], object]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {k: _each_text(v, change) for k, v in cast("dict[str, Any]", value).items()}
    if isinstance(value, list | tuple):
        return [_each_text(each, change) for each in cast("list[Any]", value)]
    return value
