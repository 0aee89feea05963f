"""A citation is easily made. This asks whether what a lesson says really stands in it."""

import re
from collections.abc import Iterator, Sequence

from ....protocol import cards
from ....protocol.events import Event, Prompted
from ....protocol.language.words import terms_of, words_of
from ....protocol.memory import Body, Memory
from ...patterns import words
from ...prompts.subjects import subject_of
from ...prompts.typed import unquoted
from ...shell import vocabulary

_PROGRAMS = {*vocabulary.PROGRAMS, *vocabulary.MANAGERS, *vocabulary.TASK_RUNNERS, "git", "docker"}
_PLAIN_ENGLISH = words("""
    make just task go set export source test format build check install bundle black standard next
    mix swift stack coverage echo find sort head tail file which type time wait sleep true false
    date diff cut less more read open touch kill rake poetry cargo composer""")
_BETWEEN_SENTENCES = r"(?<=[.!?])\s+|(?<=[。！？\n])"
_LEAST_SHARED = 2  # Terms.
_FREE = 2  # Terms that any sentence may add.


def sentences_of(body: Body) -> list[str]:
    text = re.sub(r"(?i)\b(?:e\.g|i\.e|vs|etc)\b\.?", "", f"{body.conclusion}\n{body.conditions}")
    return [each for each in re.split(_BETWEEN_SENTENCES, text) if each.strip()]


def why_unsourced(body: Body, events: Sequence[Event], documents: Sequence[Memory]) -> str:
    texts = [f"{each.body.title}\n{each.body.conclusion}" for each in documents]
    texts += filter(None, (_as_source(body, event) for event in events))
    if not texts:
        return "neither the user nor a document says so"
    source = "\n".join(texts)
    held, flat, said = set(terms_of(source)), _flat(source), sentences_of(body)
    for name in _names_in("\n".join(said), held):
        if not _is_named(name, flat):
            return f"its evidence does not name `{cards.inline(name)[:60]}`"
    # A solution explains, in words that no log has. A fact only restates.
    share = 0.2 if body.kind == "solution" else 0.5
    subjects = list(map(subject_of, said))
    adds_much = any(
        len(each - held) > max((1 - share) * len(each), _FREE)
        or (len(each) > 1 and not each & held)
        for each in subjects
    )
    is_loose = len(subject_of(body.conclusion) & held) < _LEAST_SHARED
    return "its evidence shares too few words with it" if adds_much or is_loose else ""


def _as_source(body: Body, event: Event) -> str:
    """What an agent writes or runs may have come from anywhere, and so is no source of a fact."""
    if isinstance(event.activity, Prompted):
        said = re.split(_BETWEEN_SENTENCES, "" if event.agent else unquoted(event.activity.text))
        return " ".join(each for each in said if not each.rstrip().endswith(("?", "？")))
    is_a_step = event.activity.kind in ("command", "edit")
    return cards.event_text(event) if is_a_step and body.kind == "solution" else ""


def _flat(text: str) -> str:
    return " ".join(text.casefold().split())


def _names_in(said: str, held: set[str]) -> Iterator[str]:
    yield from re.findall(r"`([^`\n]+)`", said)
    yield from re.findall(r"(?<!\S)--\w[\w-]*", said)
    for word in words_of(said):
        is_exact = word.form in ("name", "path", "code", "version") or word.typed.isdigit()
        if is_exact and word.term not in held:
            yield word.typed
    yield from (
        w for w in re.findall(r"[\w-]+", said) if w in _PROGRAMS and w not in _PLAIN_ENGLISH
    )
    for run, program, following in re.findall(r"(\brun\w* )?\b(?=([\w-]+) ([\w-]+))", said):
        if program in _PROGRAMS and (run or following in ("add", "install")):
            yield f"{program} {following}" if program in _PLAIN_ENGLISH else program
    for program, package in re.findall(r"\b(\w+) (?:add|install) ([\w@/-]+)", said):
        if program in vocabulary.MANAGERS and subject_of(package):
            yield package


def _is_named(name: str, flat: str) -> bool:
    """`Store.Put()` is named by a `Store` and a `Put`. A file or a command must be there whole."""
    name = _flat(name).removesuffix("()")
    is_whole = " " in name or re.search(r"\.(?:\w{1,2}|json|toml|ya?ml)$|^[\d.v]+$|^-", name)
    parts = [name] if is_whole else re.findall(r"[\w-]+", name)
    return all(re.search(rf"(?<![a-z\d]){re.escape(part)}(?![a-z\d])", flat) for part in parts)
